#include "engine/jit/lowering/lower.h"

#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"
#include "engine/graph/structure/signature.h"
#include "engine/graph/xla_marks.h"
#include "engine/jit/lowering/rule.h"
#include "engine/jit/lowering/written_variables.h"
#include "engine/kernels/registry.h"
#include "engine/kernels/state/handles.h"
#include "engine/kernels/state/variants.h"
#include "engine/prepare/prepare.h"

#include <algorithm>

namespace jitscope::jit {
namespace {

using Operands = std::vector<Operand>;
using InstructionKind = runtime::Instruction::Kind;

constexpr int maxInlineDepth = 100;
/// Calls that double at every level would fill any memory.
constexpr std::size_t maxSites = 2'000'000;
/// Code takes time to generate and memory to keep. Past this many inputs of generated ops, the rest call their kernels.
constexpr std::size_t maxGeneratedInputs = 100'000;
/// A value that exists only inside a loop takes no memory, so nothing else would stop a loop that runs for hours.
constexpr std::int64_t maxGeneratedElements = std::int64_t{1} << 36;
/// Integer constants up to this size can be shapes or axes, so shape inference is told their elements.
constexpr std::int64_t maxShapeElements = 256;

std::vector<Tensor> runKernel(const Module& module, const Node& node, std::span<const Operand> operands,
                              const StepContext& context) {
    std::vector<Tensor> inputs;
    for (const Operand& operand : operands) {
        inputs.push_back(module.knownTensor(operand));
    }
    std::vector<Tensor> outputs(static_cast<std::size_t>(outputCount(node)));
    kernels::Context call{node, inputs, outputs, context.resources, context.job};
    kernels::Registry::builtin().create(node, module.library)->compute(call);
    return outputs;
}

TensorInfo infoOf(const Tensor& value) {
    TensorInfo info{.type = value.type(), .shape = value.dims().toShape()};
    if (const Tensor* held = heldBy(value)) {
        info.heldType = held->type();
        info.heldShape = held->dims().toShape();
    }
    return info;
}

class Lowerer {
public:
    Lowerer(Module& module, Subgraphs& bodies, const LowerOptions& options, const StepContext& context)
        : m_module(module), m_ir(module), m_bodies(bodies), m_options(options), m_context(context),
          m_written(module, m_ir, [this](OpType op, DataType type, const Operands& inputs) {
              return lowerOp(madeNode(op, "dtype", type), inputs, false);
          }) {}

    void run(const Subgraph& body, std::span<const Tensor> arguments) {
        const bool readsOnly = !m_options.isGeneric && !m_bodies.writesVariables(body);
        Operands values;
        for (std::size_t i = 0; i < arguments.size(); ++i) {
            const Tensor& given = arguments[i];
            const TensorInfo info = m_options.isGeneric ? TensorInfo{.type = given.type()} : infoOf(given);
            if (!m_options.isGeneric && m_options.isConstant[i]) {
                values.push_back(m_ir.addKnown(Value::Kind::Constant, given));
            } else if (!m_options.isGeneric && m_options.isInvariant[i] && given.type() == DataType::Float32 &&
                       given.size() > 1) {
                values.push_back(m_ir.addKnown(Value::Kind::Weight, given));
                m_module.variables.push_back({.argument = i, .value = values.back().value});
            } else {
                values.push_back(m_ir.addValue(Value::Kind::Argument, info));
            }
            m_module.arguments.push_back(values.back().value);
            const bool isVariable = info.type == DataType::Resource && info.heldType != DataType::Invalid;
            if (isVariable && readsOnly) {
                m_handles[values.back().value] = {.argument = i, .current = kernels::variableOf(given).value};
            } else if (isVariable && m_options.hasDistinctVariables) {
                m_written.follow(values.back());
            }
        }
        for (const Operand& result : lowerBody(body, values, {}, 0)) {
            m_module.results.push_back(m_ir.packed(result));
        }
        m_written.storeAll();
    }

private:
    /// A variable that the unit only reads.
    struct Handle {
        std::size_t argument = 0;
        Tensor current;
        Operand weight;
    };

    Operands lowerBody(const Subgraph& body, const Operands& arguments, SiteId caller, int depth) {
        const runtime::Plan& plan = body.plan;
        kernels::require(arguments.size() == plan.feeds.size(), "'", body.function, "' takes ", plan.feeds.size(),
                         " arguments and was given ", arguments.size());
        kernels::require(depth <= maxInlineDepth, "calls in compiled code are nested more than ", maxInlineDepth,
                         " deep");
        IdVector<runtime::SlotId, Operand> slots(plan.slotCount);
        for (std::size_t i = 0; i < arguments.size(); ++i) {
            if (plan.feeds[i]) {
                slots[plan.feeds[i]] = arguments[i];
            }
        }
        for (const runtime::Instruction& instruction : plan.instructions) {
            m_context.job.throwIfStopped();
            kernels::require(bool(instruction.node), "a TF1 loop cannot be compiled");
            if (m_module.sites.size() == maxSites) {
                kernels::fail("the code to compile is past the limit of ", counted(maxSites, "node"));
            }
            const Node& node = body.graph[instruction.node];
            const SiteId site = m_module.sites.add({.node = &node, .caller = caller, .function = body.function});
            Operands inputs;
            for (const runtime::Operand input : instruction.inputs) {
                inputs.push_back(slots[input.slot]);
            }
            m_ir.setSite(site);
            const Operands outputs = lowerInstruction(instruction.kind, node, std::move(inputs), site, depth);
            kernels::require(outputs.size() == instruction.outputs.size(), "node '", node.name, "' gives ",
                             outputs.size(), " results instead of ", instruction.outputs.size());
            for (std::size_t i = 0; i < outputs.size(); ++i) {
                if (instruction.outputs[i]) {
                    slots[instruction.outputs[i]] = outputs[i];
                }
            }
        }
        Operands results;
        for (const runtime::SlotId slot : plan.fetches) {
            results.push_back(slots[slot]);
        }
        return results;
    }

    Operands lowerInstruction(InstructionKind kind, const Node& node, Operands inputs, SiteId site, int depth) {
        switch (kind) {
        case InstructionKind::Forward:
        case InstructionKind::Trigger:
            return inputs;
        case InstructionKind::Constant:
            return {m_ir.addKnown(Value::Kind::Constant, constantOf(node))};
        case InstructionKind::Kernel:
            if (std::optional<Operands> outputs = m_written.lower(node, inputs, site)) {
                m_module.compiledNodes.insert(m_module.compiledNodes.end(), isComputeOp(node) ? 1 : 0, &node);
                return *outputs;
            }
            return lowerOp(asInlined(node, site), inputs, isComputeOp(node));
        case InstructionKind::Call:
            return lowerCall(node, std::move(inputs), site, depth);
        default:
            kernels::fail("node '", node.name, "' (", node.op.name(), ") cannot be compiled: it is TF1 control flow");
        }
    }

    /// A node that lowering makes up, in the place of the one that it is at.
    const Node& madeNode(OpType op, const char* typeAttr, DataType type) {
        return m_module.madeNodes.emplace_back(Node{.name = m_module.sites[m_ir.site()].node->name,
                                                    .op = op,
                                                    .def = &m_bodies.library()->findOp(op),
                                                    .attrs = AttrMap({{typeAttr, AttrValue::ofType(type)}})});
    }

    Tensor constantOf(const Node& node) {
        try {
            return m_bodies.folded.constantOf(node, m_context.resources, m_context.job);
        } catch (const Error& error) {
            kernels::fail("its constant '", node.name, "' cannot be made: ", error.what());
        }
    }

    /// TensorFlow inlines ordinary calls, which gives each copy of a stateful op its own state, such as a random
    /// stream. State is found by name, so the op gets the name that it has when the model runs op by op.
    const Node& asInlined(const Node& node, SiteId site) {
        if (!node.attrs[kernels::stateOwnerAttr]) {
            return node;
        }
        Node copy{.name = node.name, .op = node.op, .def = node.def, .attrs = node.attrs};
        copy.attrs.erase(kernels::stateOwnerAttr);
        for (; m_module.sites[site].caller; site = m_module.sites[site].caller) {
            const Node& call = *m_module.sites[m_module.sites[site].caller].node;
            if ((!call.is(OpFamily::PartitionedCall) && !call.is(OpFamily::FunctionCall)) ||
                call.attrs[paintAttrs::mustCompile].isTrue()) {
                return node;
            }
            copy.name = concat(call.name, '/', copy.name);
        }
        return m_module.sites[site].function.empty() ? m_module.madeNodes.emplace_back(std::move(copy)) : node;
    }

    Operands lowerCall(const Node& node, Operands inputs, SiteId site, int depth) {
        const bool branches = runtime::isBranch(node);
        if (runtime::isLoop(node) || (branches && !m_module.isConstant(inputs.at(0)))) {
            m_written.storeAll();
            m_ir.setSite(site);
            const Op control{.opcode = Opcode::Control, .node = &node, .hasEffects = node.def->isStateful};
            return addCall(control, inputs, infer(node, inputs));
        }
        const std::vector<const Subgraph*>& calls = m_bodies.calledBy(node);
        const Subgraph* body =
            calls.at(branches ? runtime::chosenBranch(node, m_module.knownTensor(inputs[0]), calls.size()) : 0);
        inputs.erase(inputs.begin(), inputs.begin() + (branches ? 1 : 0));
        return lowerBody(*body, inputs, site, depth + 1);
    }

    std::vector<TensorInfo> infer(const Node& node, const Operands& inputs) const {
        std::vector<TensorInfo> infos;
        for (const Operand& input : inputs) {
            const Value& value = m_module.values[input.value];
            TensorInfo& info = infos.emplace_back(value.info);
            info.shape = value.isFixed ? input.dims.toShape() : info.shape;
            if (m_module.isConstant(input) && (isInteger(info.type) || info.type == DataType::Bool) &&
                info.shape.elementCount() <= maxShapeElements) {
                const std::vector<std::int64_t> elements = m_module.knownTensor(input).toIntegers();
                info.elements.emplace(elements.begin(), elements.end());
            }
        }
        std::vector<const TensorInfo*> pointers;
        std::ranges::transform(infos, std::back_inserter(pointers), [](const TensorInfo& info) { return &info; });
        return inferOutputs(node, pointers, m_bodies.library());
    }

    Operands lowerOp(const Node& node, const Operands& inputs, bool isCounted) {
        std::optional<Operands> outputs = node.is(traits::repetition) ? std::nullopt : computeAhead(node, inputs);
        std::vector<TensorInfo> expected;
        if (!outputs) {
            expected = infer(node, inputs);
            outputs = asksFixedShape(node, inputs) ? knownAnswers(expected) : std::nullopt;
        }
        if (!outputs && !m_options.isGeneric) {
            outputs = generate(node, inputs, expected);
        }
        if (isCounted) {
            const bool isCompiled = !m_options.isGeneric && (outputs || node.is(traits::libraryKernel));
            (isCompiled ? m_module.compiledNodes : m_module.interpretedNodes).push_back(&node);
        }
        if (outputs) {
            return *outputs;
        }
        const std::vector<DataType> types = outputTypes(node);
        kernels::require(std::ranges::none_of(types, isReference), "node '", node.name, "' (", node.op.name(),
                         ") cannot be compiled: it gives a reference to an old-style variable");
        // The shape of what comes out of a variable or a list is an assumption. Code may be built on it without reading
        // the value, so the op runs in any case, to check it.
        const auto holds = [&](const Operand& input) { return m_module.values[input.value].info.heldShape.hasRank; };
        const bool assumesShape = std::ranges::any_of(inputs, holds);
        const bool hasEffects = assumesShape || (node.def->isStateful && node.def->access != ResourceAccess::Read);
        Operands results =
            addCall({.opcode = Opcode::Kernel, .node = &node, .hasEffects = hasEffects}, inputs, expected);
        for (const Operand& result : results) {
            m_module.values[result.value].isAssumed = assumesShape;
        }
        return results;
    }

    /// Computes now what follows from constants and weights alone.
    std::optional<Operands> computeAhead(const Node& node, const Operands& inputs) {
        if (node.op == ops::ReadVariableOp && inputs.size() == 1 && m_handles.contains(inputs[0].value)) {
            Handle& handle = m_handles[inputs[0].value];
            if (handle.current.type() == outputType(node, 0) && !handle.weight.value) {
                handle.weight = m_ir.addKnown(Value::Kind::Weight, handle.current);
                m_module.variables.push_back({.argument = handle.argument, .value = handle.weight.value});
            }
            return handle.weight.value ? std::optional(Operands{handle.weight}) : std::nullopt;
        }
        if (node.def->isStateful || inputs.empty() || hasOutputOfType(node, DataType::Variant) ||
            !std::ranges::all_of(inputs, [&](const Operand& input) { return m_module.isKnown(input); })) {
            return std::nullopt;
        }
        const bool isConstant =
            std::ranges::all_of(inputs, [&](const Operand& input) { return m_module.isConstant(input); });
        // New values of a weight must give results of the same sizes.
        if (!isConstant && !std::ranges::all_of(infer(node, inputs), &Shape::isFullyKnown, &TensorInfo::shape)) {
            return std::nullopt;
        }
        try {
            Operands outputs;
            Op derivation{.opcode = Opcode::Kernel, .inputs = inputs, .node = &node};
            for (Tensor& result : runKernel(m_module, node, inputs, m_context)) {
                outputs.push_back(
                    m_ir.addKnown(isConstant ? Value::Kind::Constant : Value::Kind::Weight, std::move(result)));
                derivation.outputs.push_back(outputs.back().value);
            }
            if (!isConstant) {
                m_module.derivations.push_back(std::move(derivation));
            }
            return outputs;
        } catch (const Error&) {
            // It fails again when it runs, with its node and stack.
            return std::nullopt;
        }
    }

    /// A variable that the unit may write can have another shape by the time it is asked.
    [[nodiscard]] bool asksFixedShape(const Node& node, const Operands& inputs) const {
        return node.op == ops::VariableShape ? m_handles.contains(inputs.at(0).value) : node.def->isMetadataOp;
    }

    std::optional<Operands> knownAnswers(std::span<const TensorInfo> expected) {
        Operands outputs;
        for (const TensorInfo& info : expected) {
            if (!info.elements ||
                !std::ranges::all_of(*info.elements, [](const auto& each) { return each.has_value(); })) {
                return std::nullopt;
            }
            std::vector<std::int64_t> values;
            std::ranges::transform(*info.elements, std::back_inserter(values), [](const auto& each) { return *each; });
            outputs.push_back(
                m_ir.addKnown(Value::Kind::Constant, Tensor::ofIntegers(info.type, Dims(info.shape.dims), values)));
        }
        return outputs;
    }

    std::optional<Operands> generate(const Node& node, const Operands& inputs, std::span<const TensorInfo> expected) {
        const Rule rule = RuleTable::all().find(node.op);
        // Views are copied by generated code, which moves at most eight bytes a lane.
        if (rule == nullptr || hasOutputOfType(node, DataType::Complex128) ||
            m_generatedInputs + inputs.size() > maxGeneratedInputs) {
            return std::nullopt;
        }
        Lowering at{.ir = m_ir, .node = node, .inputs = inputs, .expected = expected};
        at.lowerOp = [&](const char* op, const Operands& operands) {
            return lowerOp(madeNode(OpType(op), "T", m_ir.typeOf(operands[0])), operands, false)[0];
        };
        try {
            rule(at);
        } catch (const NotGenerated&) {
            return std::nullopt;
        } catch (const Error&) {
            return std::nullopt;
        }
        const auto fits = [&](const Operand& output, const TensorInfo& info) {
            const Value& value = m_module.values[output.value];
            return value.info.type == info.type &&
                   (value.isFixed ? output.dims : value.known.dims()).fits(info.shape) &&
                   output.dims.count() <= maxGeneratedElements;
        };
        m_generatedInputs += inputs.size();
        return std::ranges::equal(at.outputs, expected, fits) ? std::optional(std::move(at.outputs)) : std::nullopt;
    }

    Operands addCall(Op op, const Operands& inputs, std::span<const TensorInfo> expected) {
        for (const Operand& input : inputs) {
            op.inputs.push_back(m_ir.packed(input));
        }
        Operands outputs;
        for (TensorInfo info : expected) {
            info.elements.reset();
            outputs.push_back(
                m_ir.addValue(Value::Kind::Returned, m_options.isGeneric ? TensorInfo{.type = info.type} : info));
            op.outputs.push_back(outputs.back().value);
        }
        m_ir.add(std::move(op));
        return outputs;
    }

    Module& m_module;
    Builder m_ir;
    Subgraphs& m_bodies;
    const LowerOptions& m_options;
    const StepContext& m_context;
    std::unordered_map<ValueId, Handle> m_handles;
    WrittenVariables m_written;
    std::size_t m_generatedInputs = 0;
};

} // namespace

const Tensor* heldBy(const Tensor& value) {
    if ((value.type() != DataType::Resource && value.type() != DataType::Variant) || value.size() != 1) {
        return nullptr;
    }
    const Tensor* held = nullptr;
    if (const auto* variable = dynamic_cast<const TensorCell*>(value.payload().get())) {
        held = &variable->value;
    } else if (const auto* list = dynamic_cast<const kernels::TensorList*>(value.payload().get())) {
        // As in XLA, the elements of a list in compiled code all have one shape.
        held = list->items.empty() || list->elementShape.isFullyKnown() ? nullptr : list->items.data();
    }
    return held != nullptr && *held ? held : nullptr;
}

std::unique_ptr<Module> lower(const Subgraph& body, Subgraphs& bodies, std::span<const Tensor> arguments,
                              const LowerOptions& options, const StepContext& context) {
    auto module = std::make_unique<Module>();
    module->library = bodies.library();
    Lowerer(*module, bodies, options, context).run(body, arguments);
    return module;
}

void derive(Module& module, const Op& derivation, const StepContext& context) {
    std::vector<Tensor> results = runKernel(module, *derivation.node, derivation.inputs, context);
    for (std::size_t i = 0; i < results.size(); ++i) {
        module.values[derivation.outputs[i]].known = std::move(results[i]);
    }
}

} // namespace jitscope::jit
