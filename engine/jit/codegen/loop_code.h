#pragma once

#include "engine/jit/ir/fusion.h"

#include <string>

namespace jitscope::jit {

/// A fused loop as LLVM text. Equal loops have equal text, whatever values they work on.
struct LoopCode {
    /// Of a LoopFunction, whose addresses are those of the loop's accesses.
    std::string body;
    /// Tasks are independent of one another.
    std::int64_t taskCount = 0;
    /// About how many simple operations one takes.
    std::int64_t taskCost = 0;
};

/// For the vector instructions of this CPU.
LoopCode emitLoop(const FusedLoop& loop);

} // namespace jitscope::jit
