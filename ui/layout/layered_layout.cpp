#include "ui/layout/layered_layout.h"

#include "ui/layout/ranking.h"

#include <algorithm>

namespace jitscope {
namespace {

constexpr int orderingSweeps = 4;
constexpr int placingSweeps = 7;
/// Long edges get a waypoint in each row that they pass, up to this many for each node and edge of the graph.
constexpr std::size_t waypointsPerElement = 8;

/// A node or a waypoint.
struct Slot {
    std::size_t rank = 0;
    double width = 0;
    double x = 0;
    std::vector<std::size_t> above;
    std::vector<std::size_t> below;
};

class LayeredLayout {
public:
    explicit LayeredLayout(const LayoutGraph& graph) : m_graph(graph) {
        addNodes();
        addWaypoints();
        for (int sweep = 0; sweep < orderingSweeps; ++sweep) {
            sweepRows(sweep % 2 == 0, true);
        }
        for (int sweep = 0; sweep < placingSweeps; ++sweep) {
            sweepRows(sweep % 2 == 0, false);
        }
    }

    [[nodiscard]] Layout result() const {
        Layout layout;
        for (std::size_t node = 0; node < m_graph.nodes.size(); ++node) {
            const Slot& slot = m_slots[node];
            layout.centres.emplace_back(slot.x, m_tops[slot.rank] + m_heights[slot.rank] / 2);
        }
        for (std::size_t edge = 0; edge < m_graph.edges.size(); ++edge) {
            layout.routes.push_back(route(edge, layout));
        }
        normalise(layout, m_graph);
        return layout;
    }

private:
    void addNodes() {
        const std::vector<std::size_t> ranks = rankNodes(m_graph.nodes.size(), m_graph.edges);
        const std::size_t last = std::ranges::max(ranks) + 2;
        std::vector<std::size_t> used;
        for (std::size_t node = 0; node < ranks.size(); ++node) {
            const LayoutNode::Pin pin = m_graph.nodes[node].pin;
            used.push_back(pin == LayoutNode::Pin::Top ? 0 : pin == LayoutNode::Pin::Bottom ? last : ranks[node] + 1);
            m_slots.push_back({.rank = used.back(), .width = m_graph.nodes[node].size.width()});
        }
        std::ranges::sort(used);
        used.erase(std::unique(used.begin(), used.end()), used.end());
        m_rows.resize(used.size());
        m_heights.resize(used.size());
        for (std::size_t node = 0; node < ranks.size(); ++node) {
            std::size_t& rank = m_slots[node].rank;
            rank = std::size_t(std::ranges::lower_bound(used, rank) - used.begin());
            m_rows[rank].push_back(node);
            m_heights[rank] = std::max(m_heights[rank], m_graph.nodes[node].size.height());
        }
        double top = 0;
        for (const double height : m_heights) {
            m_tops.push_back(top);
            top += height + rankGap;
        }
    }

    void addWaypoints() {
        std::size_t budget = waypointsPerElement * (m_graph.nodes.size() + m_graph.edges.size());
        for (const LayoutEdge& edge : m_graph.edges) {
            m_firstWaypoint.push_back(m_slots.size());
            const std::size_t passed = m_slots[edge.to].rank - m_slots[edge.from].rank - 1;
            std::size_t previous = edge.from;
            if (passed <= budget) {
                budget -= passed;
                for (std::size_t rank = m_slots[edge.from].rank + 1; rank < m_slots[edge.to].rank; ++rank) {
                    m_rows[rank].push_back(m_slots.size());
                    m_slots.push_back({.rank = rank});
                    join(std::exchange(previous, m_slots.size() - 1), m_slots.size() - 1);
                }
            }
            join(previous, edge.to);
        }
        m_firstWaypoint.push_back(m_slots.size());
    }

    void join(std::size_t upper, std::size_t lower) {
        m_slots[upper].below.push_back(lower);
        m_slots[lower].above.push_back(upper);
    }

    void sweepRows(bool downwards, bool mayReorder) {
        std::vector<std::pair<double, std::size_t>> wishes;
        for (std::size_t i = 0; i < m_rows.size(); ++i) {
            std::vector<std::size_t>& row = m_rows[downwards ? i : m_rows.size() - 1 - i];
            wishes.clear();
            for (const std::size_t slot : row) {
                const auto& neighbours = downwards ? m_slots[slot].above : m_slots[slot].below;
                double sum = 0;
                for (const std::size_t neighbour : neighbours) {
                    sum += m_slots[neighbour].x;
                }
                wishes.emplace_back(neighbours.empty() ? m_slots[slot].x : sum / double(neighbours.size()), slot);
            }
            if (mayReorder) {
                std::ranges::sort(wishes);
                std::ranges::transform(wishes, row.begin(), [](const auto& wish) { return wish.second; });
            }
            place(wishes);
        }
    }

    /// The least-squares fit to the wishes that keeps order and gaps: neighbours that collide move as one block.
    void place(const std::vector<std::pair<double, std::size_t>>& wishes) {
        struct Block {
            double sum;
            std::size_t count;
            [[nodiscard]] double shift() const { return sum / double(count); }
        };
        std::vector<Block> blocks;
        double right = 0;
        for (const auto& [wish, index] : wishes) {
            Slot& slot = m_slots[index];
            const double room = slot.width + (slot.width > 1 ? nodeGap : nodeGap / 2);
            slot.x = right + room / 2;
            right += room;
            Block block{wish - slot.x, 1};
            for (; !blocks.empty() && blocks.back().shift() > block.shift(); blocks.pop_back()) {
                block = {block.sum + blocks.back().sum, block.count + blocks.back().count};
            }
            blocks.push_back(block);
        }
        std::size_t next = 0;
        for (const Block& block : blocks) {
            for (std::size_t i = 0; i < block.count; ++i) {
                m_slots[wishes[next++].second].x += block.shift();
            }
        }
    }

    /// Edges leave a box on the side on which their other end lies.
    [[nodiscard]] double portOf(std::size_t node, std::size_t towards) const {
        const Slot& slot = m_slots[node];
        return slot.x + std::clamp((m_slots[towards].x - slot.x) * 0.3, -0.35 * slot.width, 0.35 * slot.width);
    }

    [[nodiscard]] Route route(std::size_t index, const Layout& layout) const {
        const auto [from, to] = m_graph.edges[index];
        const std::size_t first = m_firstWaypoint[index];
        const std::size_t end = m_firstWaypoint[index + 1];
        const auto bottomOf = [&](std::size_t slot) {
            return m_tops[m_slots[slot].rank] + m_heights[m_slots[slot].rank];
        };
        const double startX = portOf(from, first < end ? first : to);
        Route route{{startX, layout.centres[from].y() + m_graph.nodes[from].size.height() / 2}};
        extendStraight(route, {startX, bottomOf(from)});
        for (std::size_t slot = first; slot < end; ++slot) {
            extendCurved(route, {m_slots[slot].x, m_tops[m_slots[slot].rank]});
            extendStraight(route, {m_slots[slot].x, bottomOf(slot)});
        }
        const double endX = portOf(to, first < end ? end - 1 : from);
        extendCurved(route, {endX, m_tops[m_slots[to].rank]});
        extendStraight(route, {endX, layout.centres[to].y() - m_graph.nodes[to].size.height() / 2});
        return route;
    }

    const LayoutGraph& m_graph;
    /// The nodes, then the waypoints of each edge in turn.
    std::vector<Slot> m_slots;
    std::vector<std::size_t> m_firstWaypoint;
    std::vector<std::vector<std::size_t>> m_rows;
    std::vector<double> m_heights;
    std::vector<double> m_tops;
};

} // namespace

Layout layeredLayout(const LayoutGraph& graph) {
    return graph.nodes.empty() ? Layout{.size = {0, 0}} : LayeredLayout(graph).result();
}

} // namespace jitscope
