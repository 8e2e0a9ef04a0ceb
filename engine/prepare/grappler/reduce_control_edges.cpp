#include "engine/prepare/grappler/editing.h"
#include "engine/prepare/grappler/optimize.h"

#include <algorithm>
#include <bitset>
#include <limits>

namespace jitscope {
namespace {

/// Reachability is worked out for this many sources at a time, one bit each.
constexpr std::size_t batchSize = 256;
using Sources = std::bitset<batchSize>;

/// The edges that a path may use, by the positions of their ends in the sorted list.
struct Paths {
    std::vector<std::size_t> starts{0};
    std::vector<std::uint32_t> producers;

    [[nodiscard]] std::span<const std::uint32_t> into(std::size_t position) const {
        return std::span(producers).subspan(starts[position], starts[position + 1] - starts[position]);
    }
};

struct ControlEdge {
    std::uint32_t source = 0;
    std::uint32_t target = 0;
    /// Its position among the control inputs of the target.
    std::uint32_t input = 0;
};

/// On a longer path, a consumer of the source is a producer of the target or comes before one. Most edges fail that
/// test, such as those from every update to the op that groups them.
void dropUnimplied(const Paths& paths, std::vector<ControlEdge>& edges) {
    const auto size = static_cast<std::uint32_t>(paths.starts.size() - 1);
    std::vector<std::uint32_t> firstConsumer(size, size);
    std::vector<std::uint32_t> lastProducer(size);
    for (std::uint32_t position = 0; position < size; ++position) {
        for (const std::uint32_t producer : paths.into(position)) {
            firstConsumer[producer] = std::min(firstConsumer[producer], position);
            lastProducer[position] = std::max(lastProducer[position], producer);
        }
    }
    std::erase_if(edges,
                  [&](const ControlEdge& edge) { return firstConsumer[edge.source] > lastProducer[edge.target]; });
}

/// Appends the edges that a longer path implies. `edges` has at most batchSize sources, and is sorted by them.
std::size_t findImplied(const Paths& paths, std::span<const ControlEdge> edges, std::vector<ControlEdge>& implied) {
    const std::size_t first = edges.front().source;
    const std::size_t end = std::ranges::max(edges, {}, &ControlEdge::target).target + std::size_t{1};
    // The sources from which each node is reached in one step or more.
    std::vector<Sources> reached(end - first);
    std::vector<int> bitOf(end - first, -1);
    for (int count = 0; const ControlEdge& edge : edges) {
        int& bit = bitOf[edge.source - first];
        bit = bit < 0 ? count++ : bit;
    }
    std::vector<Sources> reachedIndirectly(end - first);
    for (std::size_t position = first; position < end; ++position) {
        Sources& indirect = reachedIndirectly[position - first];
        Sources& all = reached[position - first];
        for (const std::uint32_t producer : paths.into(position)) {
            if (producer >= first) {
                indirect |= reached[producer - first];
                if (const int bit = bitOf[producer - first]; bit >= 0) {
                    all[static_cast<std::size_t>(bit)] = true;
                }
            }
        }
        all |= indirect;
    }
    std::ranges::copy_if(edges, std::back_inserter(implied), [&](const ControlEdge& edge) {
        return reachedIndirectly[edge.target - first][static_cast<std::size_t>(bitOf[edge.source - first])];
    });
    return end - first;
}

} // namespace

void reduceControlEdges(Draft& draft) {
    const std::vector<DraftId> nodes = draft.nodes();
    if (std::ranges::all_of(nodes, [&](DraftId id) { return draft.controlInputCount(id) == 0; })) {
        return;
    }
    // Only for the nodes that paths lead on from.
    constexpr std::uint32_t nowhere = std::numeric_limits<std::uint32_t>::max();
    IdVector<DraftId, std::uint32_t> positionOf(draft.idLimit(), nowhere);
    Paths paths;
    paths.starts.reserve(nodes.size() + 1);
    paths.producers.reserve(2 * nodes.size());
    std::vector<ControlEdge> edges;
    for (std::uint32_t position = 0; position < nodes.size(); ++position) {
        const DraftId id = nodes[position];
        const OpDef& op = draft.def(id);
        const bool staysInFrame = !changesFrame(op);
        // A merge runs as soon as one input is there, so nothing follows from a path through it.
        positionOf[id] = staysInFrame && op.family != OpFamily::Merge ? position : nowhere;
        if (staysInFrame && op.isRegistered && op.family != OpFamily::FunctionCall) {
            draft.forEachProducer(id, [&](DraftId producer) {
                if (positionOf[producer] != nowhere) {
                    paths.producers.push_back(positionOf[producer]);
                }
            });
            const std::span<const Draft::Input> controls = draft.controlInputs(id);
            for (std::uint32_t input = 0; input < controls.size(); ++input) {
                if (const std::uint32_t source = positionOf[controls[input].tensor.node]; source != nowhere) {
                    edges.push_back({.source = source, .target = position, .input = input});
                }
            }
        }
        paths.starts.push_back(paths.producers.size());
    }
    dropUnimplied(paths, edges);
    std::ranges::stable_sort(edges, {}, &ControlEdge::source);

    // An implied edge does no harm, so a graph that is all long control edges keeps some instead of taking forever.
    constexpr std::size_t maxSweeps = 64;
    std::vector<ControlEdge> implied;
    std::size_t visited = 0;
    for (std::size_t begin = 0, end = 0; begin < edges.size() && visited < maxSweeps * nodes.size(); begin = end) {
        for (std::size_t sources = 0; end < edges.size(); ++end) {
            if ((end == begin || edges[end].source != edges[end - 1].source) && ++sources > batchSize) {
                break;
            }
        }
        visited += findImplied(paths, std::span(edges).subspan(begin, end - begin), implied);
    }
    // Later inputs go first, so that the positions of earlier ones hold.
    std::ranges::sort(implied, std::greater(),
                      [](const ControlEdge& edge) { return std::pair(edge.target, edge.input); });
    for (const ControlEdge& edge : implied) {
        draft.removeControlAt(nodes[edge.target], edge.input);
    }
}

} // namespace jitscope
