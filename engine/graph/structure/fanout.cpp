#include "engine/graph/structure/fanout.h"

#include <numeric>

namespace jitscope {

Fanout::Fanout(const Graph& graph) : m_starts(graph.size() + 2) {
    // Counts sit two places up, so that filling the lists moves each start into its final place.
    for (const Node& node : graph) {
        forEachProducer(node, [&](NodeId producer) { ++m_starts[producer.index() + 2]; });
    }
    std::partial_sum(m_starts.begin(), m_starts.end(), m_starts.begin());
    m_uses.resize(m_starts.back());
    for (const NodeId id : graph.ids()) {
        int position = 0;
        for (const Endpoint input : graph[id].inputs) {
            if (input.node) {
                m_uses[m_starts[input.node.index() + 1]++] = {.consumer = id, .input = position, .port = input.port};
            }
            ++position;
        }
        for (const NodeId control : graph[id].controlInputs) {
            m_uses[m_starts[control.index() + 1]++] = {.consumer = id};
        }
    }
}

} // namespace jitscope
