#pragma once

#include "engine/prepare/draft.h"

namespace jitscope {

/// For each node inside a loop of Enter and Exit nodes, a Merge that runs in every round of the innermost one.
/// Empty when the graph has no such loop.
IdVector<DraftId, DraftId> frameAnchors(const Draft& draft);

} // namespace jitscope
