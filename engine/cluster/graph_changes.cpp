#include "engine/cluster/graph_changes.h"

#include <ranges>
#include <utility>

namespace jitscope {

Node& GraphChanges::edit(GraphOf<RewrittenId>& graph, RewrittenId id) {
    if (id.index() < m_size) {
        m_formerNodes.try_emplace(id, graph[id]);
    }
    return graph[id];
}

void GraphChanges::setProducer(GraphOf<RewrittenId>& graph, RewrittenId consumer, std::size_t input,
                               RewrittenId producer) {
    const RewrittenId former = std::exchange(graph[consumer].inputs[input].node, producer);
    if (consumer.index() < m_size) {
        m_formerInputs.push_back({.consumer = consumer, .input = input, .producer = former});
    }
}

GraphOf<RewrittenId> GraphChanges::undoneOn(const GraphOf<RewrittenId>& after) const {
    GraphOf<RewrittenId> before(after.sharedLibrary());
    before.reserve(after.size());
    for (const RewrittenId id : IdRange<RewrittenId>(m_size)) {
        const auto former = m_formerNodes.find(id);
        before.add(former == m_formerNodes.end() ? after[id] : former->second);
    }
    for (const FormerInput& former : std::views::reverse(m_formerInputs)) {
        before[former.consumer].inputs[former.input].node = former.producer;
    }
    return before;
}

} // namespace jitscope
