#pragma once

#include "engine/graph/graph.h"

#include <span>
#include <vector>

namespace jitscope {

enum class EdgeKind : std::uint8_t { Data, LoopBack, Control };

struct ShownEdge {
    /// The port is -1 for a control edge.
    Endpoint from;
    NodeId to;
    EdgeKind kind = EdgeKind::Data;
};

/// Edges that can be looked up from either end.
class EdgeIndex {
public:
    EdgeIndex() = default;
    EdgeIndex(const std::vector<ShownEdge>& edges, std::size_t nodeCount);

    [[nodiscard]] std::span<const ShownEdge> all() const { return m_bySource.edges; }
    [[nodiscard]] std::span<const ShownEdge> from(NodeId node) const { return m_bySource[node]; }
    [[nodiscard]] std::span<const ShownEdge> to(NodeId node) const { return m_byTarget[node]; }

private:
    struct Sorted {
        std::vector<ShownEdge> edges;
        std::vector<std::uint32_t> starts;

        std::span<const ShownEdge> operator[](NodeId node) const {
            return {edges.data() + starts[node.index()], edges.data() + starts[node.index() + 1]};
        }
    };
    static Sorted sort(const std::vector<ShownEdge>& edges, std::size_t nodeCount, NodeId (*nodeOf)(const ShownEdge&));

    Sorted m_bySource;
    Sorted m_byTarget;
};

} // namespace jitscope
