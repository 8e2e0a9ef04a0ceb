#include "engine/kernels/xla/scalar_function.h"

#include "engine/graph/structure/signature.h"
#include "engine/kernels/core/movement.h"
#include "engine/kernels/registry.h"

#include <algorithm>
#include <numeric>

namespace jitscope::kernels::xla {
namespace {

constexpr int maxCallDepth = 16;
constexpr std::size_t maxCalls = 1000;

/// The nodes that the results need, each after its inputs.
std::vector<NodeId> inputsFirst(const Instance& body) {
    enum class State : std::uint8_t { New, Open, Done };
    PerNode<State> states(body.graph.size());
    std::vector<NodeId> order;
    for (std::vector<NodeId> pending = body.results; !pending.empty();) {
        const NodeId id = pending.back();
        if (states[id] != State::New) {
            pending.pop_back();
            order.insert(order.end(), std::exchange(states[id], State::Done) == State::Open ? 1 : 0, id);
            continue;
        }
        states[id] = State::Open;
        for (const Endpoint input : body.graph[id].inputs) {
            require(input.node && states[input.node] != State::Open, "its function has a cycle or a missing input");
            pending.push_back(input.node);
        }
    }
    return order;
}

} // namespace

struct ScalarFunction::Value {
    Tensor tensor;
    /// It has a first axis more, with an entry for each lane. Otherwise all lanes share it.
    bool varies = false;

    [[nodiscard]] bool isScalar() const { return tensor.rank() == (varies ? 1 : 0); }
};

ScalarFunction::ScalarFunction(const std::shared_ptr<const Library>& library, const FunctionRef& function)
    : m_arguments(newSlots(static_cast<int>(instantiate(library, function).args.size()))) {
    m_results = inlineCall(library, function, m_arguments, 0);
}

ScalarFunction::Slots ScalarFunction::newSlots(int count) {
    Slots slots(static_cast<std::size_t>(count));
    std::iota(slots.begin(), slots.end(), m_slotCount);
    m_slotCount += slots.size();
    return slots;
}

ScalarFunction::Slots ScalarFunction::inlineCall(const std::shared_ptr<const Library>& library,
                                                 const FunctionRef& function, const Slots& arguments, int depth) {
    require(depth <= maxCallDepth && m_bodies.size() < maxCalls, "its function makes too many calls");
    const Instance& body = *m_bodies.emplace_back(std::make_unique<Instance>(instantiate(library, function)));
    require(body.args.size() == arguments.size(), "'", function.name, "' takes ", body.args.size(), " arguments");
    PerNode<Slots> outputs(body.graph.size());
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        outputs[body.args[i]] = {arguments[i]};
    }
    for (const NodeId id : inputsFirst(body)) {
        const Node& node = body.graph[id];
        Slots inputs;
        for (const Endpoint input : node.inputs) {
            require(input.port >= 0 && input.port < std::ssize(outputs[input.node]),
                    "its function has a missing input");
            inputs.push_back(outputs[input.node][static_cast<std::size_t>(input.port)]);
        }
        if (node.is(OpFamily::Retval) || node.is(OpFamily::Identity) || node.op == ops::IdentityN) {
            outputs[id] = inputs;
        } else if (node.is(OpFamily::PartitionedCall) || node.is(OpFamily::FunctionCall)) {
            outputs[id] = inlineCall(library, calleesOf(node)[0].function, inputs, depth + 1);
        } else if (outputs[id].empty()) {
            // Such an op could name this function again.
            const auto namesFunction = [](const Attr& attr) { return attr.value.kind() == AttrValue::Kind::Function; };
            require(!node.def->isStateful && std::ranges::none_of(node.attrs, namesFunction),
                    "its function has the op ", node.op.name(), ", which cannot run there");
            std::unique_ptr<Kernel> kernel = Registry::builtin().create(node, library);
            outputs[id] = newSlots(outputCount(node));
            m_steps.push_back({&node, std::move(kernel),
                               Registry::builtin().all().at(node.op.name()).family == "Elementwise", inputs,
                               outputs[id]});
        }
    }
    Slots results;
    for (const NodeId result : body.results) {
        results.push_back(outputs[result].at(0));
    }
    return results;
}

void ScalarFunction::run(const Context& context, const Step& step, std::vector<Value>& values, std::int64_t lanes) {
    const auto call = [&](const auto& tensorOf) {
        std::vector<Tensor> inputs;
        for (const std::size_t slot : step.inputs) {
            inputs.push_back(tensorOf(values[slot]));
        }
        std::vector<Tensor> outputs(step.outputs.size());
        Context inner{*step.node, inputs, outputs, context.resources, context.job};
        step.kernel->compute(inner);
        return outputs;
    };
    const auto inLane = [&](std::int64_t lane) {
        return call([&](const Value& value) { return value.varies ? value.tensor.row(lane) : value.tensor; });
    };
    const auto varies = [&](std::size_t slot) { return values[slot].varies; };
    const bool anyVaries = std::ranges::any_of(step.inputs, varies);
    std::vector<Tensor> outputs;
    if (anyVaries && step.isElementwise &&
        std::ranges::all_of(step.inputs, [&](std::size_t slot) { return values[slot].isScalar(); })) {
        outputs = call([&](const Value& value) { return broadcastTo(value.tensor, {lanes}); });
    } else {
        outputs = inLane(0);
        const bool keepsElements =
            isOneOf(step.node->op, {ops::Reshape, ops::BroadcastTo, ops::EnsureShape, ops::StopGradient, ops::Bitcast});
        if (keepsElements && varies(step.inputs.at(0)) &&
            outputs.at(0).size() * lanes == values[step.inputs[0]].tensor.size()) {
            outputs[0] =
                values[step.inputs[0]].tensor.reinterpreted(outputs[0].type(), Dims{lanes} + outputs[0].dims());
        } else if (anyVaries) {
            std::vector<std::vector<Tensor>> byLane(outputs.size());
            requireRoom(lanes, outputs.size() * sizeof(Tensor), "the results of its function");
            for (std::int64_t lane = 0; lane < lanes; ++lane) {
                context.job.throwIfStopped();
                for (std::size_t i = 0; Tensor & output : inLane(lane)) {
                    byLane[i++].push_back(std::move(output));
                }
            }
            std::ranges::transform(byLane, outputs.begin(), [](const auto& parts) { return stack(parts, 0); });
        }
    }
    for (std::size_t i = 0; i < outputs.size(); ++i) {
        values[step.outputs[i]] = {std::move(outputs[i]), anyVaries};
    }
}

std::vector<Tensor> ScalarFunction::operator()(const Context& context, std::span<const Tensor> arguments,
                                               std::size_t resultCount) {
    require(arguments.size() == m_arguments.size() && resultCount == m_results.size(), "its function must take ",
            arguments.size(), " scalars and give ", resultCount);
    context.job.throwIfStopped();
    const std::int64_t lanes = arguments.front().size();
    std::vector<Value> values(m_slotCount);
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        values[m_arguments[i]] = {arguments[i].reshaped({lanes}), true};
    }
    for (const Step& step : m_steps) {
        run(context, step, values, lanes);
    }
    std::vector<Tensor> results;
    for (const std::size_t slot : m_results) {
        require(values[slot].isScalar(), "its function must give scalars");
        results.push_back(broadcastTo(values[slot].tensor, {lanes}).reshaped(arguments.front().dims()));
    }
    return results;
}

} // namespace jitscope::kernels::xla
