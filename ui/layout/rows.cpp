#include "ui/layout/rows.h"

#include "ui/layout/springs.h"

#include <algorithm>
#include <numeric>

namespace jitscope {
namespace {

constexpr std::size_t maxWaypoints = 40'000;

std::vector<std::int64_t> chooseRanks(const LayoutGraph& graph, const Job& job) {
    const std::size_t top = graph.nodes.size();
    const std::size_t bottom = top + 1;
    std::vector<Spring> springs{{.from = top, .to = bottom, .length = 1, .pull = 1}};
    for (const LayoutEdge& edge : graph.edges) {
        springs.push_back({.from = edge.from, .to = edge.to, .length = 1, .pull = 1});
    }
    for (std::size_t node = 0; node < top; ++node) {
        if (const LayoutNode::Pin pin = graph.nodes[node].pin; pin != LayoutNode::Pin::None) {
            springs.push_back({.from = node, .to = pin == LayoutNode::Pin::Top ? top : bottom, .pull = Spring::rigid});
        } else {
            springs.push_back({.from = top, .to = node, .length = 1});
            springs.push_back({.from = node, .to = bottom, .length = 1});
        }
    }
    std::vector<std::int64_t> ranks = relax(bottom + 1, springs, top, job).earliest;
    ranks.resize(top);
    return ranks;
}

void addWaypoints(const LayoutGraph& graph, Rows& rows) {
    const auto rowsPassed = [&](const LayoutEdge& edge) {
        return rows.cells[edge.to].row - rows.cells[edge.from].row - 1;
    };
    std::vector<std::size_t> byLength(graph.edges.size());
    std::iota(byLength.begin(), byLength.end(), 0);
    std::ranges::stable_sort(byLength, {}, [&](std::size_t index) { return rowsPassed(graph.edges[index]); });
    rows.paths.resize(graph.edges.size());
    for (const std::size_t index : byLength) {
        const LayoutEdge& edge = graph.edges[index];
        std::vector<std::size_t>& path = rows.paths[index];
        if (rows.cells.size() + rowsPassed(edge) > graph.nodes.size() + maxWaypoints) {
            path = {edge.from, edge.to};
            continue;
        }
        path.push_back(edge.from);
        for (std::size_t row = rows.cells[edge.from].row + 1; row < rows.cells[edge.to].row; ++row) {
            path.push_back(rows.cells.size());
            rows.cells.push_back({.row = row, .isWaypoint = true});
        }
        path.push_back(edge.to);
        for (std::size_t i = 1; i < path.size(); ++i) {
            rows.cells[path[i - 1]].below.push_back(path[i]);
            rows.cells[path[i]].above.push_back(path[i - 1]);
        }
    }
}

} // namespace

Rows makeRows(const LayoutGraph& graph, const Job& job) {
    const std::vector<std::int64_t> ranks = chooseRanks(graph, job);
    std::vector<std::int64_t> used = ranks;
    std::ranges::sort(used);
    used.erase(std::unique(used.begin(), used.end()), used.end());

    Rows rows;
    for (std::size_t node = 0; node < ranks.size(); ++node) {
        rows.cells.push_back({.row = std::size_t(std::ranges::lower_bound(used, ranks[node]) - used.begin()),
                              .size = graph.nodes[node].size});
    }
    addWaypoints(graph, rows);
    rows.order.resize(used.size());
    for (std::size_t cell = 0; cell < rows.cells.size(); ++cell) {
        rows.order[rows.cells[cell].row].push_back(cell);
    }
    return rows;
}

} // namespace jitscope
