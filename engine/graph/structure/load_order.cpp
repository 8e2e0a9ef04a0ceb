#include "engine/graph/structure/load_order.h"

#include "engine/graph/structure/fanout.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <ranges>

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

/// A set of ids that gives up its smallest. Each level has a bit for each word of the one below that is not zero.
class SmallestFirst {
public:
    explicit SmallestFirst(std::size_t size) {
        do {
            size = (size + wordBits - 1) / wordBits;
            m_levels.emplace_back(size);
        } while (size > 1);
    }

    [[nodiscard]] bool empty() const { return m_levels.back().front() == 0; }

    void add(NodeId id) {
        for (std::size_t place = id.index(); std::vector<std::uint64_t> & words : m_levels) {
            words[place / wordBits] |= std::uint64_t{1} << (place % wordBits);
            place /= wordBits;
        }
    }

    NodeId take() {
        std::size_t smallest = 0;
        for (const std::vector<std::uint64_t>& words : std::views::reverse(m_levels)) {
            smallest = (smallest * wordBits) + static_cast<std::size_t>(std::countr_zero(words[smallest]));
        }
        for (std::size_t place = smallest; std::vector<std::uint64_t> & words : m_levels) {
            place /= wordBits;
            if ((words[place] &= words[place] - 1) != 0) {
                break;
            }
        }
        return NodeId(smallest);
    }

private:
    static constexpr std::size_t wordBits = 64;
    std::vector<std::vector<std::uint64_t>> m_levels;
};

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
            // Each list of inputs lies somewhere else in memory.
            constexpr std::size_t lead = 12;
            __builtin_prefetch(graph[NodeId(std::min(id.index() + lead, graph.size() - 1))].inputs.data());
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
    SmallestFirst ready(graph.size());
    for (const NodeId id : graph.ids()) {
        if (waits.counts[id] == 0) {
            ready.add(id);
        }
    }
    std::vector<NodeId> order;
    order.reserve(graph.size());
    while (!ready.empty()) {
        for (const NodeId consumer : waits.consumersOf(order.emplace_back(ready.take()))) {
            if (--waits.counts[consumer] == 0) {
                ready.add(consumer);
            }
        }
    }
    return order;
}

} // namespace jitscope
