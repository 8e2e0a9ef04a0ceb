#include "ui/layout/springs.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <queue>

namespace jitscope {
namespace {

constexpr std::size_t none = std::numeric_limits<std::size_t>::max();

/// One way along a spring. While it has room for more force, `head` must be at least `length` after `tail`.
struct Arc {
    std::size_t tail = 0;
    std::size_t head = 0;
    std::int64_t length = 0;
    std::int64_t room = 0;
};

constexpr std::size_t opposite(std::size_t arc) { return arc ^ 1U; }

struct Point {
    std::int64_t position = 0;
    /// The arc to its parent in the tree of springs that have just their length.
    std::size_t up = none;
    std::size_t depth = 0;
    std::vector<std::size_t> children;
    std::size_t placeInParent = 0;
};

/// The network simplex method. Forces that balance at every point are a circulation, and the positions are the
/// potentials of the cheapest one.
class Simplex {
public:
    Simplex(std::size_t count, std::span<const Spring> springs) : m_points(count + 1), m_realArcs(2 * springs.size()) {
        for (const Spring& spring : springs) {
            add(spring);
        }
        // At first every point hangs from an extra root, by a spring that can never bear a force.
        for (std::size_t point = 0; point < count; ++point) {
            add({point, count});
            hang(point, m_arcs.size() - 2);
            m_points[point].depth = 1;
        }
    }

    void solve(const Job& job) {
        for (std::size_t arc = findStrained(); arc != none; arc = findStrained()) {
            job.throwIfStopped();
            pivot(arc);
        }
    }

    /// The positions after each point has moved back (-1) or on (1) as far as costs nothing, by Dijkstra's method.
    [[nodiscard]] std::vector<std::int64_t> extreme(std::size_t anchor, std::int64_t direction) const {
        const std::size_t count = m_points.size() - 1;
        std::vector<std::vector<std::size_t>> limits(count);
        for (std::size_t arc = 0; arc < m_realArcs; ++arc) {
            if (m_arcs[arc].room > 0) {
                limits[direction < 0 ? m_arcs[arc].tail : m_arcs[arc].head].push_back(arc);
            }
        }
        std::vector<std::int64_t> positions(count);
        std::vector<bool> isPlaced(count);
        using Move = std::pair<std::int64_t, std::size_t>;
        std::priority_queue<Move, std::vector<Move>, std::greater<>> moves;
        for (moves.emplace(0, anchor); !moves.empty();) {
            const auto [distance, point] = moves.top();
            moves.pop();
            if (!isPlaced[point]) {
                isPlaced[point] = true;
                positions[point] = m_points[point].position - m_points[anchor].position + direction * distance;
                for (const std::size_t arc : limits[point]) {
                    moves.emplace(distance - shortfall(arc), direction < 0 ? m_arcs[arc].head : m_arcs[arc].tail);
                }
            }
        }
        return positions;
    }

private:
    void add(const Spring& spring) {
        m_arcs.push_back({spring.from, spring.to, spring.length, spring.push});
        m_arcs.push_back({spring.to, spring.from, -spring.length, spring.pull});
    }

    [[nodiscard]] std::size_t parentOf(std::size_t point) const { return m_arcs[m_points[point].up].head; }

    [[nodiscard]] std::int64_t shortfall(std::size_t index) const {
        const Arc& arc = m_arcs[index];
        return arc.length - (m_points[arc.head].position - m_points[arc.tail].position);
    }

    /// The worst among the next few, which is much quicker than the worst of all and takes hardly more pivots.
    std::size_t findStrained() {
        const auto few = std::size_t(std::sqrt(double(m_realArcs)));
        std::size_t worst = none;
        std::int64_t most = 0;
        for (std::size_t seen = 0; seen < m_realArcs && (worst == none || seen < few); ++seen) {
            m_cursor = m_cursor + 1 < m_realArcs ? m_cursor + 1 : 0;
            if (m_arcs[m_cursor].room > 0 && shortfall(m_cursor) > most) {
                worst = m_cursor;
                most = shortfall(m_cursor);
            }
        }
        return worst;
    }

    /// Sends force round the cycle that the arc closes, and swaps the arc for one that has no room left.
    void pivot(std::size_t entering) {
        m_cycle.clear();
        m_ascent.clear();
        for (std::size_t tail = m_arcs[entering].tail, head = m_arcs[entering].head; tail != head;) {
            if (m_points[tail].depth > m_points[head].depth) {
                m_cycle.push_back(opposite(m_points[tail].up));
                tail = parentOf(tail);
            } else {
                m_ascent.push_back(m_points[head].up);
                head = parentOf(head);
            }
        }
        std::ranges::reverse(m_cycle);
        const std::size_t middle = m_cycle.size();
        m_cycle.push_back(entering);
        m_cycle.insert(m_cycle.end(), m_ascent.begin(), m_ascent.end());

        // Taking the last of equals, counted from the top of the cycle, is what keeps the method from looping.
        std::size_t leaving = 0;
        for (std::size_t i = 1; i < m_cycle.size(); ++i) {
            leaving = m_arcs[m_cycle[i]].room <= m_arcs[m_cycle[leaving]].room ? i : leaving;
        }
        const std::int64_t force = m_arcs[m_cycle[leaving]].room;
        for (const std::size_t arc : m_cycle) {
            m_arcs[arc].room -= force;
            m_arcs[opposite(arc)].room += force;
        }
        if (leaving < middle) {
            graft(entering, m_arcs[m_cycle[leaving]].head);
        } else if (leaving > middle) {
            graft(opposite(entering), m_arcs[m_cycle[leaving]].tail);
        }
    }

    /// Cuts off the subtree of `top`, hangs it from an arc whose tail is in it, and moves it to suit that arc.
    void graft(std::size_t arc, std::size_t top) {
        const std::int64_t shift = -shortfall(arc);
        m_pending.assign(1, m_arcs[arc].tail);
        for (std::size_t point = none; point != top;) {
            point = m_arcs[arc].tail;
            const std::size_t old = m_points[point].up;
            unhang(point);
            hang(point, arc);
            arc = opposite(old);
        }
        for (std::size_t i = 0; i < m_pending.size(); ++i) {
            Point& point = m_points[m_pending[i]];
            point.position += shift;
            point.depth = m_points[parentOf(m_pending[i])].depth + 1;
            for (const std::size_t child : point.children) {
                m_pending.push_back(child);
            }
        }
    }

    void hang(std::size_t point, std::size_t arc) {
        std::vector<std::size_t>& siblings = m_points[m_arcs[arc].head].children;
        m_points[point].up = arc;
        m_points[point].placeInParent = siblings.size();
        siblings.push_back(point);
    }

    void unhang(std::size_t point) {
        std::vector<std::size_t>& siblings = m_points[parentOf(point)].children;
        m_points[siblings.back()].placeInParent = m_points[point].placeInParent;
        siblings[m_points[point].placeInParent] = siblings.back();
        siblings.pop_back();
    }

    std::vector<Point> m_points;
    std::vector<Arc> m_arcs;
    std::size_t m_realArcs;
    std::size_t m_cursor = 0;
    /// Scratch space.
    std::vector<std::size_t> m_cycle;
    std::vector<std::size_t> m_ascent;
    std::vector<std::size_t> m_pending;
};

} // namespace

Rest relax(std::size_t count, std::span<const Spring> springs, std::size_t anchor, const Job& job) {
    Simplex simplex(count, springs);
    simplex.solve(job);
    return {simplex.extreme(anchor, -1), simplex.extreme(anchor, 1)};
}

} // namespace jitscope
