#include "engine/graph/structure/load_order.h"

#include "engine/graph/structure/fanout.h"

#include <algorithm>
#include <numeric>
#include <queue>

namespace jitscope {
namespace {

bool isSortedWithoutLoops(const Graph& graph) {
    for (const NodeId id : graph.ids()) {
        bool isInPlace = !graph[id].is(OpFamily::NextIteration);
        forEachProducer(graph[id], [&](NodeId producer) { isInPlace = isInPlace && producer < id; });
        if (!isInPlace) {
            return false;
        }
    }
    return true;
}

/// Who waits for whom. Nodes are large, so they are read once, and all else works on these small lists.
struct Waits {
    explicit Waits(const Graph& graph) : counts(graph.size()), starts(graph.size() + 2) {
        struct Edge {
            NodeId producer;
            NodeId consumer;
        };
        const auto closesLoop = [&](NodeId id) { return id && graph[id].is(OpFamily::NextIteration); };
        std::vector<Edge> edges;
        edges.reserve(2 * graph.size());
        for (const NodeId id : graph.ids()) {
            const Node& node = graph[id];
            const bool isMerge = node.is(OpFamily::Merge);
            forEachProducer(node, [&](NodeId producer) {
                ++counts[id];
                if (!isMerge || !closesLoop(producer)) {
                    edges.push_back({.producer = producer, .consumer = id});
                    // Two places on, so that filling leaves each entry at the start of its own run.
                    ++starts[producer.index() + 2];
                }
            });
            if (isMerge && std::ranges::any_of(node.inputs, closesLoop, &Endpoint::node)) {
                counts[id] = static_cast<int>(node.controlInputs.size()) + 1;
            }
        }
        std::partial_sum(starts.begin(), starts.end(), starts.begin());
        consumers.resize(edges.size());
        for (const Edge edge : edges) {
            consumers[starts[edge.producer.index() + 1]++] = edge.consumer;
        }
    }

    [[nodiscard]] std::span<const NodeId> consumersOf(NodeId id) const {
        return {consumers.data() + starts[id.index()], consumers.data() + starts[id.index() + 1]};
    }

    PerNode<int> counts;
    std::vector<std::uint32_t> starts;
    std::vector<NodeId> consumers;
};

} // namespace

std::vector<NodeId> loadOrder(const Graph& graph) {
    if (isSortedWithoutLoops(graph)) {
        return graph.ids().toVector();
    }
    Waits waits(graph);
    PerNode<int>& waiting = waits.counts;

    // A cursor walks the file; only nodes that become ready behind it need the heap, so sorted files stay linear.

    std::priority_queue<NodeId, std::vector<NodeId>, std::greater<>> behind;
    std::vector<NodeId> order;
    order.reserve(graph.size());
    for (const NodeId cursor : graph.ids()) {
        if (waiting[cursor] <= 0) {
            behind.push(cursor);
        }
        while (!behind.empty()) {
            const NodeId id = behind.top();
            behind.pop();
            order.push_back(id);
            for (const NodeId consumer : waits.consumersOf(id)) {
                if (--waiting[consumer] == 0 && consumer <= cursor) {
                    behind.push(consumer);
                }
            }
        }
    }
    return order;
}

} // namespace jitscope
