#pragma once

#include "engine/graph/graph.h"

#include <span>
#include <vector>

namespace jitscope {

/// A node of the graph on screen, which is the written or the rewritten one. ShownGraph converts.
using ShownId = NodeIn<struct ShownTag>;

enum class EdgeKind : std::uint8_t { Data, LoopBack, Control };

struct ShownEdge {
    /// The port is -1 for a control edge.
    Endpoint from;
    ShownId to;
    EdgeKind kind = EdgeKind::Data;
};

/// Edges that can be looked up from either end.
class EdgeIndex {
public:
    EdgeIndex() = default;
    EdgeIndex(const std::vector<ShownEdge>& edges, std::size_t nodeCount);

    [[nodiscard]] std::span<const ShownEdge> all() const { return m_bySource.edges; }
    [[nodiscard]] std::span<const ShownEdge> from(ShownId node) const { return m_bySource[node]; }
    [[nodiscard]] std::span<const ShownEdge> to(ShownId node) const { return m_byTarget[node]; }

private:
    struct Sorted {
        std::vector<ShownEdge> edges;
        std::vector<std::uint32_t> starts;

        std::span<const ShownEdge> operator[](ShownId node) const {
            return {edges.data() + starts[node.index()], edges.data() + starts[node.index() + 1]};
        }
    };
    static Sorted sort(const std::vector<ShownEdge>& edges, std::size_t nodeCount, ShownId (*nodeOf)(const ShownEdge&));

    Sorted m_bySource;
    Sorted m_byTarget;
};

} // namespace jitscope
