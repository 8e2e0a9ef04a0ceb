#include "engine/explain/rehearsal/rules/rules.h"

#include "engine/explain/facts/op_facts.h"
#include "engine/explain/findings/finding.h"
#include "engine/explain/rehearsal/elements.h"
#include "engine/explain/rehearsal/evaluation.h"
#include "engine/explain/rehearsal/static_rules.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"
#include "engine/graph/structure/signature.h"

#include <algorithm>

namespace jitscope::rehearsal {
namespace {

enum class Need : std::uint8_t { Nothing, Bound, Value };

Need needOf(OpType op, std::string_view input) {
    if (isOneOf(op, {ops::Slice, ops::TopKV2, ops::TensorListFromTensor}) || input == "element_shape" ||
        (isOneOf(op, {ops::StridedSlice, ops::StridedSliceGrad}) && isOneOf(input, {"begin", "end"}))) {
        return Need::Nothing;
    }
    const bool isExact = isOneOf(input, {"delta", "alg", "concat_dim", "strides", "block_shape"}) ||
                         (op == ops::Roll && input == "axis");
    return !isExact && traits::takesBounds.holdsFor(op) ? Need::Bound : Need::Value;
}

/// Most kernels convert a dynamic size to int32 first.
void checkSizeType(Step& step, int position) {
    const OpType op = step.node.op;
    const Value& input = step.in(position);
    const bool takesItAsItIs = isOneOf(op, {ops::BroadcastTo, ops::Slice}) || op.name().starts_with("UnsortedSegment");
    if (takesItAsItIs && input.type == DataType::Int64 && input.whole.isBounded() &&
        position == step.inputCount() - 1) {
        step.refuse({codes::dynamicSize, "int32-size",
                     "is given a dynamic size of the type int64, and XLA needs int32 for that."},
                    input.whole);
    }
}

bool checkConstantInputs(Step& step) {
    return std::ranges::all_of(constantInputsOf(step.node), [&](const ConstantInput& input) {
        checkSizeType(step, input.position);
        const Need need = needOf(step.node.op, input.name);
        return need == Need::Nothing || requireConstant(step, input.position, need == Need::Bound);
    });
}

/// After a fault, so that it causes no others.
void loseSizes(Step& step) {
    for (Value& output : step.outputs) {
        for (Cell& size : output.dims) {
            size = size.gap || size.isBounded() ? Cell::standIn({Gap::Kind::EarlierFault}, size.high, Source::Compiler)
                                                : size;
        }
    }
}

/// For an op whose sizes depend on values that are known while compiling.
void foldSizes(Step& step, Source source) {
    inferSizes(step);
    Cell whole = step.uncomputed().restingOn({.source = source});
    for (const Value* input : step.inputs) {
        whole = input->whole.gap ? input->whole.restingOn(whole) : whole;
    }
    for (Value& output : step.outputs) {
        output.setWhole(whole);
    }
    // Others can make a huge result of a few numbers.
    if (step.node.op.name().starts_with("Unique") ||
        isOneOf(step.node.op, {ops::ListDiff, ops::Where, ops::DynamicPartition})) {
        evaluate(step, source);
    }
}

/// The kernel then hands its first input on, with all that XLA knows of it.
bool changesNothing(const Step& step) {
    const auto isAtMost = [](const Cell& cell, double most) { return !cell.gap && cell.high <= most; };
    const auto isOne = [](const Cell& cell) { return cell.isStatic() && !cell.gap && cell.high == 1; };
    const OpType op = step.node.op;
    return step.hasRanks() &&
           ((op == ops::RandomShuffle && isAtMost(step.in(0).dim(0), 1)) ||
            (op == ops::Tile && !step.in(1).cells.empty() && std::ranges::all_of(step.in(1).cells, isOne)) ||
            (op.name().starts_with("TensorScatter") && isAtMost(step.in(1).dim(0), 0) &&
             isAtMost(step.in(2).dim(0), 0)));
}

RuleTable tableOf(std::initializer_list<void (*)(RuleTable&)> parts) {
    RuleTable table;
    for (const auto add : parts) {
        add(table);
    }
    return table;
}

} // namespace

bool requireConstant(Step& step, int position, bool takesBound) {
    const Value& input = step.in(position);
    const auto objection = [&] {
        const std::vector<ConstantInput> named = constantInputsOf(step.node);
        const auto found = std::ranges::find(named, position, &ConstantInput::position);
        const bool writesRow = isOneOf(step.node.op, {ops::TensorStridedSliceUpdate, ops::ResourceStridedSliceAssign});
        return Objection{codes::notAConstant, writesRow ? "scatter-row" : "",
                         concat("needs input ", position, found == named.end() ? "" : concat(" (", found->name, ')'),
                                " as a compile-time constant.")};
    };
    if (input.whole.isUnknown() || (input.whole.isBounded() && !takesBound)) {
        step.refuse(objection(), input.whole);
        return false;
    }
    if (const Cell* size = input.boundedDim()) {
        step.refuse(objection(), *size);
        return false;
    }
    if (input.whole.isDoubtful) {
        step.doubt(objection(), input.whole.gap);
    }
    return true;
}

int axisOf(const Cell& axis, int rank) {
    const std::int64_t index = axis.number() + (axis.number() < 0 ? rank : 0);
    return index >= 0 && index < rank ? static_cast<int>(index) : -1;
}

void rehearseOp(Step& step, bool isFolded) {
    static const RuleTable wholeRules = tableOf({addPlumbingRules, addListRules, addArrayRules});
    static const RuleTable sizeRules = tableOf({addMatchingRules, addSizeRules, addSliceRules});
    const Node& node = step.node;
    const bool hasKernel = isFolded || !node.def->kernels(step.record.table).empty();
    const bool hasConstants = !hasKernel || checkConstantInputs(step);
    if (const Rule rule = wholeRules.find(node.op)) {
        rule(step);
        return;
    }
    if ((isFolded && node.is(traits::dataDependentShape)) || (node.op == ops::ListDiff && hasConstants)) {
        foldSizes(step, isFolded ? Source::Constant : Source::Compiler);
        return;
    }
    if (hasKernel && hasConstants && changesNothing(step)) {
        step.out() = step.in(0);
        return;
    }
    if (!isFolded && hasKernel) {
        checkKernelConditions(step);
        if (node.is(traits::withoutXlaRule) || (node.is(traits::xlaPrimitive) && step.boundedDim() != nullptr)) {
            step.doubt({codes::kernelRefuses, {}, "has an attribute or a shape that its kernel refuses."},
                       step.uncomputed().gap);
        }
    }
    const Cell* bounded = step.boundedDim();
    if (bounded != nullptr && hasKernel && step.hasRanks()) {
        checkBoundedInputs(step);
        checkBoundedPairs(step);
    } else if (bounded != nullptr && hasKernel) {
        const Value& unranked = **std::ranges::find(step.inputs, false, &Value::hasRank);
        step.doubt({codes::dynamicSize, {}, "does not accept a dynamic size that it is given."}, unranked.dim(0).gap,
                   *bounded);
    }
    const std::size_t faultsBefore = step.record.faults.size();
    const Rule rule = hasConstants && step.hasRanks() ? sizeRules.find(node.op) : nullptr;
    (rule != nullptr ? rule : inferSizes)(step);
    if (hasKernel && hasConstants) {
        trackSizes(step);
    }
    const auto newFaults = std::span(step.record.faults).subspan(faultsBefore);
    if (!hasConstants || !hasKernel || std::ranges::count(newFaults, Fault::Kind::Refusal, &Fault::kind) > 0) {
        loseSizes(step);
    }
    followElements(step, isFolded);
}

} // namespace jitscope::rehearsal
