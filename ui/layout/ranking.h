#pragma once

#include "ui/layout/layout.h"

#include <span>
#include <vector>

/// The structure of a graph of `count` nodes, in linear time.
namespace jitscope {

/// Turns edges round until there is no cycle, and says which.
std::vector<bool> breakCycles(std::size_t count, std::vector<LayoutEdge>& edges);

/// The row of each node of an acyclic graph. Side branches sit just above the node that they feed.
std::vector<std::size_t> rankNodes(std::size_t count, std::span<const LayoutEdge> edges);

struct Components {
    /// Numbered in the order of their first nodes.
    std::vector<std::size_t> of;
    std::size_t count = 0;
};
Components findComponents(std::size_t count, std::span<const LayoutEdge> edges);

/// How many nodes have an edge that passes between each place and the one before it, when every node has one of
/// `places` places. Edges that lead to an earlier place do not count.
std::vector<std::size_t> countCrossings(std::size_t places, std::span<const std::size_t> placeOf,
                                        std::span<const LayoutEdge> edges);

/// Divides a sequence into about `parts` runs of like weight, cutting where few edges pass. Returns the place at which
/// each run after the first starts.
std::vector<std::size_t> chooseCuts(std::span<const double> weights, std::span<const std::size_t> crossings,
                                    std::size_t parts);

} // namespace jitscope
