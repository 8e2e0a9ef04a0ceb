#pragma once

#include "ui/layout/rows.h"

namespace jitscope {

/// Orders each row so that few edges cross. Two edges never cross between waypoints of both, so that each can run
/// straight down. The effort depends on the size of the graph alone.
void untangle(Rows& rows, const Job& job);

} // namespace jitscope
