#pragma once

#include "engine/graph/graph.h"

#include <vector>

namespace jitscope {

/// The nodes that a user of a graph without a signature most likely runs: the ends of its computation, leaving aside
/// what only initializes, saves, restores or logs. In file order.
std::vector<NodeId> naturalOutputs(const Graph& graph);

} // namespace jitscope
