#pragma once

#include "ui/layout/layout.h"

namespace jitscope {

/// The plain layout of an acyclic graph, in near-linear time: rows by longest path, a few barycentre sweeps, and each
/// row moved as near to its neighbours as fits. It has more crossings and bends than Graphviz leaves.
Layout layeredLayout(const LayoutGraph& graph);

} // namespace jitscope
