#pragma once

#include "engine/graph/functions/written_graph.h"

#include <span>
#include <string>

namespace jitscope::runtime {

/// "call > nested in outer > pick in inner", without the middle of a deep stack.
std::string describeStack(std::span<const StackFrame> stack);

} // namespace jitscope::runtime
