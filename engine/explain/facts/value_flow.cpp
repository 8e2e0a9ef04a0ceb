#include "engine/explain/facts/value_flow.h"

#include "engine/explain/facts/op_facts.h"
#include "engine/graph/ops/traits.h"

namespace jitscope {

Endpoint inputAt(const Node& node, std::int64_t position) {
    return position >= 0 && position < std::ssize(node.inputs) ? node.inputs[static_cast<std::size_t>(position)]
                                                               : Endpoint();
}

bool ValueFlow::isPlainCall(WrittenId id) const {
    return id && m_written.firstBodyOf[id] && !m_written.graph[id].is(traits::functionalControl);
}

Endpoint ValueFlow::callerInput(WrittenId arg) const {
    const Body& body = m_written.bodies[m_written.bodyOf[arg]];
    const std::int64_t index = m_written.graph[arg].attrs["index"].asInt();
    // A function may hold an _Arg node of its own, with any index.
    const bool isPassed = body.call && index >= 0 && index < std::ssize(body.args);
    return isPassed ? inputAt(m_written.graph[body.call], body.firstInput + index) : Endpoint();
}

Endpoint ValueFlow::resultOf(BodyId body, std::int64_t position) const {
    const std::vector<WrittenId>& results = m_written.bodies[body].results;
    return position >= 0 && position < std::ssize(results) ? Endpoint{results[static_cast<std::size_t>(position)]}
                                                           : Endpoint();
}

bool ValueFlow::isLoopCarried(WrittenId id) {
    const Node& node = m_written.graph[id];
    const WrittenId call = m_written.enclosingCall(id);
    return node.is(OpFamily::Arg) && call && m_written.graph[call].is(OpFamily::While) &&
           !isInvariant(call, node.attrs["index"].asInt());
}

/// Recurs only into the loops nested in this one, and their depth is limited.
bool ValueFlow::isInvariant(WrittenId loop, std::int64_t position) {
    const auto [known, isNew] = m_invariants.emplace(std::pair(loop, position), false);
    if (!isNew || !m_written.firstBodyOf[loop]) {
        return known->second;
    }
    const BodyId body = m_written.bodiesOf(loop).back();
    Endpoint tensor = resultOf(body, position);
    // A malformed graph can hand a value round in a circle.
    for (std::size_t steps = 0; tensor.node && steps < m_written.graph.size(); ++steps) {
        const Node& node = m_written.graph[tensor.node];
        if (node.is(OpFamily::Arg) && m_written.bodyOf[tensor.node] == body) {
            return known->second = node.attrs["index"].asInt() == position;
        }
        const bool keeps = node.is(OpFamily::While) && isInvariant(tensor.node, tensor.port);
        tensor = keeps ? inputAt(node, tensor.port) : passedFrom(tensor);
    }
    return false;
}

Endpoint ValueFlow::passedFrom(Endpoint tensor) {
    using enum OpFamily;
    const Node& node = m_written.graph[tensor.node];
    if (node.is(Arg)) {
        return isLoopCarried(tensor.node) ? Endpoint() : callerInput(tensor.node);
    }
    if (node.is(Identity) || node.is(Retval) || node.is(Enter) || node.is(Switch) || node.op == ops::XlaClusterOutput) {
        return inputAt(node, 0);
    }
    if (node.op == ops::IdentityN) {
        return inputAt(node, tensor.port);
    }
    return isPlainCall(tensor.node) ? resultOf(m_written.firstBodyOf[tensor.node], tensor.port) : Endpoint();
}

Endpoint ValueFlow::rootOf(Endpoint tensor) {
    std::vector<Endpoint> way;
    while (tensor.node) {
        const auto [known, isNew] = m_roots.emplace(tensor, tensor);
        const Endpoint from = isNew ? passedFrom(tensor) : Endpoint();
        if (!from.node) {
            tensor = known->second;
            break;
        }
        way.push_back(std::exchange(tensor, from));
    }
    for (const Endpoint passed : way) {
        m_roots[passed] = tensor;
    }
    return tensor;
}

} // namespace jitscope
