#include "ui/layout/routing.h"

#include <algorithm>
#include <cmath>

namespace jitscope {
namespace {

/// Edges meet a node this share of its width from the middle at most, and this far from each other.
constexpr double portReach = 0.32;
constexpr double portGap = 10;
/// They may go this much further if that makes them vertical.
constexpr double portStretch = 8;
constexpr double clearance = 4;
/// Rows move apart where edges run far sideways, which would otherwise lie on top of each other.
constexpr double easyRun = 160;
constexpr double gapPerRun = 0.04;
constexpr double maxExtraGap = 30;

double reachOf(const LayoutCell& cell) { return cell.size.width() > 1 ? portReach * cell.size.width() : 0; }

class Router {
public:
    explicit Router(const Rows& rows)
        : m_rows(rows), m_starts(placePorts(true)), m_ends(placePorts(false)), m_heights(rows.order.size()) {
        std::vector<double> runs(rows.order.size());
        for (std::size_t edge = 0; edge < rows.paths.size(); ++edge) {
            const std::vector<std::size_t>& path = rows.paths[edge];
            for (std::size_t i = 1; i < path.size(); ++i) {
                double& run = runs[rows.cells[path[i - 1]].row];
                run = std::max(run, std::abs(xAt(edge, i) - xAt(edge, i - 1)));
            }
        }
        for (const LayoutCell& cell : rows.cells) {
            m_heights[cell.row] = std::max(m_heights[cell.row], cell.size.height());
        }
        double top = 0;
        for (std::size_t row = 0; row < runs.size(); ++row) {
            m_middles.push_back(top + m_heights[row] / 2);
            top +=
                m_heights[row] + rankGap + std::round(std::clamp((runs[row] - easyRun) * gapPerRun, 0.0, maxExtraGap));
        }
    }

    [[nodiscard]] Layout layout() const {
        Layout layout;
        for (const LayoutCell& cell : m_rows.cells) {
            if (!cell.isWaypoint) {
                layout.centres.emplace_back(cell.x, m_middles[cell.row]);
            }
        }
        for (std::size_t edge = 0; edge < m_rows.paths.size(); ++edge) {
            layout.routes.push_back(route(edge));
        }
        return layout;
    }

private:
    /// For each edge, the x at which it leaves its source or reaches its target. Where one end is above the other, they
    /// agree on an x and the edge is vertical.
    [[nodiscard]] std::vector<double> placePorts(bool areStarts) const {
        // The node, the x of the cell at the other end, and the edge.
        std::vector<std::tuple<std::size_t, double, std::size_t>> ports;
        std::vector<double> places;
        for (const std::vector<std::size_t>& path : m_rows.paths) {
            const std::size_t node = areStarts ? path.front() : path.back();
            const LayoutCell& own = m_rows.cells[node];
            const LayoutCell& other = m_rows.cells[areStarts ? path[1] : path[path.size() - 2]];
            ports.emplace_back(node, other.x, places.size());
            const double reach = std::max(reachOf(own) + reachOf(other), 1.0);
            const double offset = other.x - own.x;
            const bool meets = std::abs(offset) <= reach + portStretch;
            places.push_back(own.x + reachOf(own) * (meets ? offset / reach : std::copysign(1.0, offset)));
        }
        std::ranges::sort(ports);
        for (std::size_t first = 0, end = 0; first < ports.size(); first = end) {
            while (end < ports.size() && std::get<0>(ports[end]) == std::get<0>(ports[first])) {
                ++end;
            }
            const LayoutCell& cell = m_rows.cells[std::get<0>(ports[first])];
            const double gap = std::min(portGap, 2 * reachOf(cell) / double(end - first));
            const auto placeOf = [&](std::size_t port) -> double& { return places[std::get<2>(ports[port])]; };
            double limit = std::max(cell.x + reachOf(cell), placeOf(end - 1));
            for (std::size_t port = first + 1; port < end; ++port) {
                placeOf(port) = std::max(placeOf(port), placeOf(port - 1) + gap);
            }

            for (std::size_t port = end; port-- > first;) {
                placeOf(port) = std::min(placeOf(port), limit);
                limit = placeOf(port) - gap;
            }
        }
        return places;
    }

    [[nodiscard]] double xAt(std::size_t edge, std::size_t step) const {
        const std::vector<std::size_t>& path = m_rows.paths[edge];
        return step == 0 ? m_starts[edge] : step + 1 == path.size() ? m_ends[edge] : m_rows.cells[path[step]].x;
    }

    /// How far from the middle of a cell's row an edge must be to go sideways from one x to another.
    [[nodiscard]] double depthToClear(std::size_t own, double from, double to) const {
        const std::size_t row = m_rows.cells[own].row;
        const std::vector<std::size_t>& order = m_rows.order[row];
        auto next = std::ranges::lower_bound(order, std::min(from, to) - clearance, {}, [&](std::size_t cell) {
            return m_rows.cells[cell].x + m_rows.cells[cell].size.width() / 2;
        });
        double height = 0;
        for (; next != order.end() && height < m_heights[row]; ++next) {
            const LayoutCell& cell = m_rows.cells[*next];
            if (cell.x - cell.size.width() / 2 > std::max(from, to) + clearance) {
                break;
            }
            height = std::max(height, cell.isWaypoint && *next != own ? m_heights[row] : cell.size.height());
        }
        return height / 2;
    }

    [[nodiscard]] Route route(std::size_t edge) const {
        const std::vector<std::size_t>& path = m_rows.paths[edge];
        const auto middleOf = [&](std::size_t cell) { return m_middles[m_rows.cells[cell].row]; };
        Route route{{m_starts[edge], middleOf(path.front()) + m_rows.cells[path.front()].size.height() / 2}};
        for (std::size_t i = 1; i < path.size(); ++i) {
            const double from = xAt(edge, i - 1);
            const double to = xAt(edge, i);
            if (std::abs(to - from) > 0.01) {
                extendStraight(route, {from, middleOf(path[i - 1]) + depthToClear(path[i - 1], from, to)});
                extendCurved(route, {to, middleOf(path[i]) - depthToClear(path[i], from, to)});
            }
        }
        extendStraight(route, {m_ends[edge], middleOf(path.back()) - m_rows.cells[path.back()].size.height() / 2});
        return route;
    }

    const Rows& m_rows;
    std::vector<double> m_starts;
    std::vector<double> m_ends;
    std::vector<double> m_heights;
    std::vector<double> m_middles;
};

} // namespace

Layout routeEdges(const Rows& rows) { return Router(rows).layout(); }

} // namespace jitscope
