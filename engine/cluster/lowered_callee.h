#pragma once

#include "engine/graph/basics/code.h"
#include "engine/graph/functions/written_graph.h"

#include <string_view>

namespace jitscope {

namespace codes {
inline constexpr Code loweredCallee{"lowered-callee"};
} // namespace codes

inline constexpr std::string_view loweredCalleeAttr = "_jitscope_lowered_callee";

/// A session's Grappler lowers the branches and loops in the functions that stay whole, and XLA's checker then refuses
/// a call of one. The library here is as written, so this gives such calls the attribute above instead.
void markLoweredCallees(const WrittenGraph& written, GraphOf<RewrittenId>& graph);

} // namespace jitscope
