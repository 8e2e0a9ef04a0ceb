#pragma once

#include "engine/jit/plan/plan.h"

#include <vector>

namespace jitscope::jit {

struct PlannedSteps {
    std::vector<Plan::Step> steps;
    /// The values that live in the arena, and their places.
    std::vector<std::pair<ValueId, std::size_t>> offsets;
    /// The scratch space follows the values.
    std::size_t scratchOffset = 0;
    std::size_t arenaBytes = 0;
};

/// Fuses a module, compiles its loops, chooses the layouts of its images and gives each value its memory.
PlannedSteps planSteps(const Module& module, const Linkage& linkage, const Job& job);

} // namespace jitscope::jit
