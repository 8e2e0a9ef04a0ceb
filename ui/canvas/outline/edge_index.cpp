#include "ui/canvas/outline/edge_index.h"

#include <numeric>

namespace jitscope {

EdgeIndex::EdgeIndex(const std::vector<ShownEdge>& edges, std::size_t nodeCount)
    : m_bySource(sort(edges, nodeCount, [](const ShownEdge& edge) -> ShownId { return edge.from.node; })),
      m_byTarget(sort(edges, nodeCount, [](const ShownEdge& edge) { return edge.to; })) {}

EdgeIndex::Sorted EdgeIndex::sort(const std::vector<ShownEdge>& edges, std::size_t nodeCount,
                                  ShownId (*nodeOf)(const ShownEdge&)) {
    Sorted sorted{std::vector<ShownEdge>(edges.size()), std::vector<std::uint32_t>(nodeCount + 1)};
    for (const ShownEdge& edge : edges) {
        ++sorted.starts[nodeOf(edge).index()];
    }
    std::partial_sum(sorted.starts.begin(), sorted.starts.end(), sorted.starts.begin());
    for (std::size_t i = edges.size(); i-- > 0;) {
        sorted.edges[--sorted.starts[nodeOf(edges[i]).index()]] = edges[i];
    }
    return sorted;
}

} // namespace jitscope
