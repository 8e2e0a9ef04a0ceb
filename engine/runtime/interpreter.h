#pragma once

#include "engine/runtime/executable.h"
#include "engine/runtime/folded_constants.h"
#include "engine/runtime/routine.h"

#include <vector>

namespace jitscope::runtime {

/// What all the calls of one step share.
struct StepContext {
    kernels::Resources& resources;
    FoldedConstants& folded;
    const WrittenGraph* written;
    const Job& job;
    Observer* observer;
};

/// Runs a routine's instructions in order. See Executable::run().
std::vector<Tensor> interpret(Routine& routine, std::vector<Tensor> feeds, const StepContext& context);

} // namespace jitscope::runtime
