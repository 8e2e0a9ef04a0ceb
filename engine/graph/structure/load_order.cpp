#include "engine/graph/structure/load_order.h"

#include "engine/graph/structure/fanout.h"

#include <algorithm>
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

} // namespace

std::vector<NodeId> loadOrder(const Graph& graph) {
    if (isSortedWithoutLoops(graph)) {
        return graph.ids().toVector();
    }
    const auto isBackEdge = [&](Endpoint input) { return input.node && graph[input.node].is(OpFamily::NextIteration); };
    PerNode<int> waiting(graph.size());
    for (const NodeId id : graph.ids()) {
        const Node& node = graph[id];
        if (node.is(OpFamily::Merge) && std::ranges::any_of(node.inputs, isBackEdge)) {
            waiting[id] = static_cast<int>(node.controlInputs.size()) + 1;
        } else {
            forEachProducer(node, [&](NodeId) { ++waiting[id]; });
        }
    }

    // A cursor walks the file; only nodes that become ready behind it need the heap, so sorted files stay linear.
    const Fanout fanout(graph);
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
            const bool closesLoop = graph[id].is(OpFamily::NextIteration);
            for (const Use& use : fanout[id]) {
                const bool counts = !closesLoop || !graph[use.consumer].is(OpFamily::Merge);
                if (counts && --waiting[use.consumer] == 0 && use.consumer <= cursor) {
                    behind.push(use.consumer);
                }
            }
        }
    }
    return order;
}

} // namespace jitscope
