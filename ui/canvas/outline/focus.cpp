#include "ui/canvas/outline/focus.h"

#include "ui/canvas/outline/tucking.h"

#include <algorithm>
#include <set>

namespace jitscope {
namespace {

constexpr std::size_t maxRelated = 40;
constexpr std::size_t maxWay = 24;
constexpr std::size_t maxNeighbours = 5;

/// The shown edges lead past a call into its bodies. Here a call is a box like any other, so it needs its own too.
EdgeIndex edgesWithCalls(const ShownGraph& shown) {
    std::vector<ShownEdge> edges(shown.edges().all().begin(), shown.edges().all().end());
    for (const ShownId id : shown.ids()) {
        for (const Endpoint input : shown.graph()[id].inputs) {
            if (input.node && (shown.hasBody(id) || shown.hasBody(input.node))) {
                edges.push_back({input, id});
            }
        }
    }
    return {edges, shown.graph().size()};
}

class Focuser {
public:
    Focuser(const ShownGraph& shown, const Focus& focus)
        : m_shown(shown), m_subject(shown.shownOf(focus.subject)), m_edges(edgesWithCalls(shown)),
          m_isPlumbing(Tucking::of(shown).isPlumbing), m_isKept(shown.graph().size()) {}

    FocusedGraph run(const Focus& focus) {
        keep(m_subject);
        std::vector<ShownId> steps;
        for (const WrittenId node : focus.path) {
            const ShownId id = m_shown.shownOf(node);
            const bool isEnd = node == focus.path.front() || node == focus.path.back();
            if (id && (isEnd || id == m_subject || !m_isPlumbing[id])) {
                keep(id);
                steps.push_back(id);
            }
        }
        keepRelated(std::span(focus.related).first(std::min(focus.related.size(), maxRelated)));
        if (m_subject && focus.showsNeighbours) {
            for (const TraceDirection direction : {TraceDirection::Upstream, TraceDirection::Downstream}) {
                std::vector<ShownEdge> edges = edgesOf(m_subject, direction);
                std::erase_if(edges, [](const ShownEdge& edge) { return edge.kind == EdgeKind::Control; });
                edges.resize(std::min(edges.size(), maxNeighbours));
                std::ranges::for_each(edges, [&](const ShownEdge& edge) { keep(farEnd(edge, direction)); });
            }
        }
        std::set<std::pair<ShownId, ShownId>> joined;
        for (const ShownId id : m_result.nodes) {
            for (const ShownEdge& edge : edgesOf(id, TraceDirection::Upstream)) {
                if (m_isKept[edge.from.node]) {
                    m_result.edges.push_back({edge.from, id, edge.kind});
                    joined.emplace(edge.from.node, id);
                }
            }
        }
        for (std::size_t i = 1; i < steps.size(); ++i) {
            if (steps[i - 1] != steps[i] && joined.emplace(steps[i - 1], steps[i]).second) {
                m_result.leaps.emplace_back(steps[i - 1], steps[i]);
            }
        }
        return std::move(m_result);
    }

private:
    static ShownId farEnd(const ShownEdge& edge, TraceDirection direction) {
        return direction == TraceDirection::Upstream ? ShownId(edge.from.node) : edge.to;
    }

    void keep(ShownId id) {
        if (id && !m_isKept[id]) {
            m_isKept[id] = true;
            m_result.nodes.push_back(id);
        }
    }

    /// Those that end at the nearest nodes beyond the plumbing. A call stands in for its bodies only if it is kept.
    [[nodiscard]] std::vector<ShownEdge> edgesOf(ShownId start, TraceDirection direction) const {
        std::vector<ShownEdge> found;
        std::set<ShownId> seen{start};
        for (std::vector<ShownId> pending{start}; !pending.empty();) {
            const ShownId id = pending.back();
            pending.pop_back();
            for (const ShownEdge& edge : direction == TraceDirection::Upstream ? m_edges.to(id) : m_edges.from(id)) {
                const ShownId next = farEnd(edge, direction);
                if (m_isKept[next] || (!m_isPlumbing[next] && !m_shown.hasBody(next))) {
                    found.push_back(edge);
                } else if (m_isPlumbing[next] && edge.kind != EdgeKind::Control && seen.insert(next).second) {
                    pending.push_back(next);
                }
            }
        }
        return found;
    }

    /// For each node that the subject reaches that way, the next on a shortest way back to it.
    [[nodiscard]] IdVector<ShownId, ShownId> waysBack(TraceDirection direction) const {
        IdVector<ShownId, ShownId> back(m_shown.graph().size());
        std::vector<ShownId> queue{m_subject};
        for (std::size_t i = 0; i < queue.size(); ++i) {
            const ShownId id = queue[i];
            // A way through a call would skip what its body does.
            if (i > 0 && m_shown.hasBody(id)) {
                continue;
            }
            for (const ShownEdge& edge : direction == TraceDirection::Upstream ? m_edges.to(id) : m_edges.from(id)) {
                if (const ShownId next = farEnd(edge, direction); next != m_subject && !back[next]) {
                    back[next] = id;
                    queue.push_back(next);
                }
            }
        }
        return back;
    }

    void keepRelated(std::span<const WrittenId> related) {
        std::vector<ShownId> unjoined;
        for (const WrittenId node : related) {
            if (const ShownId id = m_shown.shownOf(node); id && !m_isKept[id]) {
                keep(id);
                unjoined.push_back(id);
            }
        }
        for (const TraceDirection direction : {TraceDirection::Upstream, TraceDirection::Downstream}) {
            if (!m_subject || unjoined.empty()) {
                return;
            }
            const IdVector<ShownId, ShownId> back = waysBack(direction);
            std::erase_if(unjoined, [&](ShownId id) {
                std::vector<ShownId> way;
                for (ShownId step = back[id]; step && way.size() <= maxWay; step = back[step]) {
                    if (!m_isPlumbing[step]) {
                        way.push_back(step);
                    }
                }
                if (way.size() <= maxWay) {
                    std::ranges::for_each(way, [&](ShownId step) { keep(step); });
                }
                return bool(back[id]);
            });
        }
    }

    const ShownGraph& m_shown;
    ShownId m_subject;
    EdgeIndex m_edges;
    IdVector<ShownId, bool> m_isPlumbing;
    IdVector<ShownId, bool> m_isKept;
    FocusedGraph m_result;
};

} // namespace

FocusedGraph focusOn(const ShownGraph& shown, const Focus& focus) { return Focuser(shown, focus).run(focus); }

} // namespace jitscope
