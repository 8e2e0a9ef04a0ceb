#include "engine/cluster/node_rules.h"

#include "engine/cluster/codes.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"
#include "engine/graph/structure/signature.h"

#include "engine/cluster/lowered_callee.h"
#include <algorithm>

namespace jitscope::cluster {
namespace {

Code ruleNaming(const OpDef& op, const CheckOptions& options) {
    const bool strict = options.filter == Filter::Strict;
    const bool automatic = options.filter != Filter::Must;
    const auto is = [&](const OpTrait& trait) { return trait.holdsFor(op.type); };
    const std::array<std::pair<Code, bool>, 10> rules{{
        {codes::statefulRandom, strict && is(traits::statefulRandom)},
        {codes::controlTrigger, strict && op.type == ops::ControlTrigger},
        {codes::assertOrCheckNumerics, strict && is(traits::check)},
        {codes::collectiveOp, automatic && op.type == ops::CollectiveReduceV2},
        {codes::whereOp, automatic && options.excludeWhere && op.type == ops::Where},
        {codes::uniqueOp, automatic && op.type == ops::Unique},
        {codes::stackOp, automatic && op.resource == ResourceKind::Stack},
        {codes::tensorArrayOp, strict && op.resource == ResourceKind::TensorArray},
        {codes::inaccurateOp, strict && is(traits::inaccurateInXla)},
        {codes::slowOp, strict && is(traits::slowInXla)},
    }};
    const auto rule = std::ranges::find(rules, true, &std::pair<Code, bool>::second);
    return rule == rules.end() ? Code() : rule->first;
}

bool readsReference(const Graph& graph, const Node& node) {
    return std::ranges::any_of(node.inputs, [&](Endpoint input) {
        return input.node && isReference(outputType(graph[input.node], input.port));
    });
}

std::string missingKernelText(const Node& node, KernelTable table) {
    std::string text = concat("unsupported op: No registered '", node.op, "' OpKernel for ",
                              table == KernelTable::XlaGpuJit ? "XLA_GPU_JIT" : "XLA_CPU_JIT",
                              " devices compatible with node {{node ", node.name, "}}");
    if (!node.def->kernels(table).empty()) {
        text += "\n\t (OpKernel was found, but attributes didn't match) Requested Attributes: ";
        std::vector<std::string> attrs;
        for (const AttrDef& declared : node.def->attrs) {
            const AttrValue& value = node.attr(declared.name);
            const bool isType = value.kind() == AttrValue::Kind::Type;
            attrs.push_back(concat(declared.name, '=', isType ? typeEnumName(value.asType()) : value.toString()));
        }
        std::ranges::sort(attrs);
        text += join(attrs, ", ");
    }
    return text;
}

} // namespace

bool isCall(const Node& node) {
    return node.is(OpFamily::PartitionedCall) || node.is(OpFamily::FunctionCall) || node.is(OpFamily::SymbolicGradient);
}

bool isShapeOp(const Node& node) { return node.is(traits::shapeQuery); }

bool touchesResource(const Node& node) {
    return hasInputOfType(node, DataType::Resource) || hasOutputOfType(node, DataType::Resource);
}

Code NodeRules::beforeFunctions(const Graph& graph, const Node& node, bool insideFunction) const {
    if (!insideFunction && (node.op == ops::_Arg || node.op == ops::_Retval)) {
        return codes::topLevelArg;
    }
    if (node.attrs["_scoped_allocator"] || node.attrs["_forward_from"]) {
        return codes::scopedAllocator;
    }
    if (isCall(node)) {
        return node.attrs[loweredCalleeAttr] ? codes::loweredCallee : Code();
    }
    if (m_options.filter != Filter::Must && node.is(OpFamily::Constant) && node.op == ops::Const &&
        node.attrs["dtype"].asType() == DataType::String) {
        return codes::stringConst;
    }
    if (node.is(OpFamily::Identity) && readsReference(graph, node)) {
        return codes::refIdentity;
    }
    return findKernel(node, m_options.table) == nullptr ? codes::noXlaKernel : Code();
}

Code NodeRules::afterFunctions(const Node& node, bool insideFunction) const {
    const auto [place, isNew] = m_namedRules.try_emplace(node.def);
    if (isNew) {
        place->second = ruleNaming(*node.def, m_options);
    }
    const Code named = place->second;
    if (m_options.filter != Filter::Strict) {
        return named;
    }
    // Of the ops that a rule names, only stack and tensor-array ops come after the rule on variants.
    const bool variantComesFirst = !named || named == codes::stackOp || named == codes::tensorArrayOp;
    if (variantComesFirst && (hasInputOfType(node, DataType::Variant) || hasOutputOfType(node, DataType::Variant))) {
        return codes::variantTensor;
    }
    if (!named && insideFunction && hasInputOfType(node, DataType::Resource)) {
        return codes::resourceInFunction;
    }
    return named;
}

std::string NodeRules::wording(Code code, const Node& node) const {
    static constexpr auto texts = std::to_array<std::pair<Code, std::string_view>>({
        {codes::topLevelArg, "top level _Arg or _Retval"},
        {codes::scopedAllocator, "_scoped_allocator or _forward_from attribute"},
        {codes::loweredCallee, "unsupported op: Switch in the called function"},
        {codes::stringConst, "unsupported op: Const op with type DT_STRING is not supported by XLA."},
        {codes::refIdentity, "unsupported op: Identity with unsafe cast."},
        {codes::statefulRandom, "stateful random op"},
        {codes::controlTrigger, "not allowed control trigger"},
        {codes::assertOrCheckNumerics, "Assert or CheckNumerics"},
        {codes::collectiveOp, "Collective op"},
        {codes::whereOp, "Where op"},
        {codes::uniqueOp, "Unique op"},
        {codes::variantTensor, "DT_VARIANT producer/consumer"},
        {codes::stackOp, "Stack op"},
        {codes::tensorArrayOp, "TensorArray op"},
        {codes::resourceInFunction, "resource variable op in called function"},
        {codes::inaccurateOp, "operation with numerical accuracy issues"},
        {codes::slowOp, "slow operation"},
    });
    const auto text = std::ranges::find(texts, code, &std::pair<Code, std::string_view>::first);
    return text == texts.end() ? missingKernelText(node, m_options.table) : std::string(text->second);
}

} // namespace jitscope::cluster
