#pragma once

#include "engine/graph/graph.h"

#include <cstdint>
#include <span>
#include <vector>

namespace jitscope {

/// One edge, seen from its producer.
struct Use {
    NodeId consumer;
    /// The consumer's input and the producer's output; both are -1 for a control edge.
    int input = -1;
    int port = -1;
    [[nodiscard]] bool isControl() const { return input < 0; }
};

/// The outgoing edges of every node at the time it was made, ordered by consumer.
class Fanout {
public:
    explicit Fanout(const Graph& graph);
    std::span<const Use> operator[](NodeId id) const {
        return {m_uses.data() + m_starts[id.index()], m_uses.data() + m_starts[id.index() + 1]};
    }

private:
    std::vector<std::uint32_t> m_starts;
    std::vector<Use> m_uses;
};

/// Calls `visit(NodeId)` for each data input, then each control input, passing over missing ones.
template <typename Visit> void forEachProducer(const Node& node, const Visit& visit) {
    for (const Endpoint input : node.inputs) {
        if (input.node) {
            visit(input.node);
        }
    }
    for (const NodeId control : node.controlInputs) {
        visit(control);
    }
}

} // namespace jitscope
