#pragma once

#include "ui/layout/rows.h"

namespace jitscope {

/// Stacks rows whose cells have their x, and leads each edge through its waypoints, clear of the nodes that it passes.
/// The layout is not normalised.
Layout routeEdges(const Rows& rows);

} // namespace jitscope
