#include "ui/layout/layered_layout.h"

#include "ui/layout/routing.h"
#include "ui/layout/springs.h"
#include "ui/layout/untangling.h"

#include <cmath>
#include <utility>

namespace jitscope {
namespace {

/// A short edge pulls harder than a long one, so that a chain stays straight and what skips it goes round.
constexpr std::int64_t shortEdgePull = 4;
constexpr std::int64_t longEdgePull = 2;
constexpr std::int64_t wallPull = 3;

double roomFor(const LayoutCell& cell) { return cell.size.width() + (cell.size.width() > 1 ? nodeGap : nodeGap / 2); }

/// Sets each cell's x so that edges are as near to vertical as they can be in sum, between two walls that are drawn
/// together. All the waypoints of an edge are one point.
void place(Rows& rows, std::size_t nodeCount, const Job& job) {
    std::vector<std::size_t> pointOf(rows.cells.size());
    std::size_t points = 0;
    for (; points < nodeCount; ++points) {
        pointOf[points] = points;
    }
    const std::size_t leftWall = points++;
    const std::size_t rightWall = points++;
    std::vector<Spring> springs{{.from = leftWall, .to = rightWall, .pull = wallPull}};
    for (const std::vector<std::size_t>& path : rows.paths) {
        if (path.size() == 2) {
            springs.push_back({path.front(), path.back(), 0, shortEdgePull, shortEdgePull});
            continue;
        }
        const std::size_t lane = points++;
        for (std::size_t i = 1; i + 1 < path.size(); ++i) {
            pointOf[path[i]] = lane;
        }
        springs.push_back({path.front(), lane, 0, longEdgePull, longEdgePull});
        springs.push_back({lane, path.back(), 0, longEdgePull, longEdgePull});
    }
    // Long edges are neighbours in many rows, and one spring is enough.
    std::vector<std::size_t> lastOnLeft(points, points);
    for (const std::vector<std::size_t>& row : rows.order) {
        std::size_t left = leftWall;
        double leftRoom = 0;
        const auto keepApart = [&](std::size_t right, double room) {
            if (std::exchange(lastOnLeft[right], left) != left) {
                springs.push_back({left, right, std::int64_t(std::ceil((leftRoom + room) / 2))});
            }
            left = right;
            leftRoom = room;
        };
        for (const std::size_t cell : row) {
            keepApart(pointOf[cell], roomFor(rows.cells[cell]));
        }
        keepApart(rightWall, 0);
    }
    // The mean centres a node that could be anywhere between two others.
    const Rest rest = relax(points, springs, leftWall, job);
    for (std::size_t cell = 0; cell < rows.cells.size(); ++cell) {
        rows.cells[cell].x = double(rest.earliest[pointOf[cell]] + rest.latest[pointOf[cell]]) / 2;
    }
}

} // namespace

Layout layeredLayout(const LayoutGraph& graph, const Job& job) {
    Rows rows = makeRows(graph, job);
    untangle(rows, job);
    place(rows, graph.nodes.size(), job);
    Layout layout = routeEdges(rows);
    normalise(layout, graph);
    return layout;
}

} // namespace jitscope
