#pragma once

#include "engine/graph/graph.h"

#include <cstddef>
#include <unordered_map>
#include <vector>

namespace jitscope {

/// What the clustering passes did to a graph. They change little, so undoing it is a cheaper way to cluster again than
/// to keep a copy of every graph.
class GraphChanges {
public:
    GraphChanges() = default;
    explicit GraphChanges(const GraphOf<RewrittenId>& before) : m_size(before.size()) {}

    /// Both note what they are about to change. Added nodes need no note.
    Node& edit(GraphOf<RewrittenId>& graph, RewrittenId id);
    void setProducer(GraphOf<RewrittenId>& graph, RewrittenId consumer, std::size_t input, RewrittenId producer);

    /// A copy of the graph as it was.
    [[nodiscard]] GraphOf<RewrittenId> undoneOn(const GraphOf<RewrittenId>& after) const;

private:
    struct FormerInput {
        RewrittenId consumer;
        std::size_t input = 0;
        RewrittenId producer;
    };

    std::size_t m_size = 0;
    std::unordered_map<RewrittenId, Node> m_formerNodes;
    std::vector<FormerInput> m_formerInputs;
};

} // namespace jitscope
