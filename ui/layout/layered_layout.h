#pragma once

#include "engine/graph/basics/job.h"
#include "ui/layout/layout.h"

namespace jitscope {

/// Lays out an acyclic graph with at least one node, in four steps: rows, the order in each row, the places in each
/// row, and the routes. The result depends on nothing but the graph.
Layout layeredLayout(const LayoutGraph& graph, const Job& job = {});

} // namespace jitscope
