#pragma once

#include "engine/kernels/kernel.h"
#include "engine/runtime/plan.h"

#include <memory>
#include <string>
#include <vector>

namespace jitscope::runtime {

/// A planned graph or function, with what its instructions keep between steps.
struct Routine {
    struct Callee {
        Routine* routine = nullptr;
        std::string role;
    };

    /// Each kind of instruction uses one member.
    struct Kept {
        std::unique_ptr<kernels::Kernel> kernel;
        std::unique_ptr<const Tensor> constant;
        std::vector<Callee> callees;
    };

    /// The values of one call in progress. Between calls every slot is empty.
    struct Activation {
        IdVector<SlotId, Tensor> slots;
        PerNode<std::uint8_t> isAlive;
        std::vector<Tensor> inputs;
        std::vector<Tensor> outputs;
    };

    /// Empty for the program's own graph.
    std::string function;
    std::shared_ptr<const Graph> graph;
    Ports ports;
    Plan plan;
    /// By the position of the instruction.
    std::vector<Kept> kept;
    /// Null before the first call and during one.
    std::unique_ptr<Activation> spare;
};

} // namespace jitscope::runtime
