#pragma once

#include "engine/graph/basics/job.h"
#include "ui/layout/layout.h"

namespace jitscope {

/// A node, or a waypoint: the place where a long edge passes a row.
struct LayoutCell {
    std::size_t row = 0;
    bool isWaypoint = false;
    QSizeF size{0, 0};
    double x = 0;
    /// The cells that edges join it to in the next rows.
    std::vector<std::size_t> above;
    std::vector<std::size_t> below;
};

/// What the steps of the layered layout work on.
struct Rows {
    /// The nodes, then the waypoints.
    std::vector<LayoutCell> cells;
    /// The cells of each row, from left to right.
    std::vector<std::vector<std::size_t>> order;
    /// For each edge: its source, its waypoints and its target.
    std::vector<std::vector<std::size_t>> paths;
};

/// Puts the nodes of an acyclic graph into the rows that make its edges shortest in sum. Where there would be very many
/// waypoints, the longest edges get none.
Rows makeRows(const LayoutGraph& graph, const Job& job);

} // namespace jitscope
