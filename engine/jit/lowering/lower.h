#pragma once

#include "engine/graph/basics/job.h"
#include "engine/jit/ir/module.h"
#include "engine/jit/lowering/subgraph.h"

#include <memory>
#include <span>

namespace jitscope::jit {

/// What compiled code needs from the step that runs it.
struct StepContext {
    kernels::Resources& resources;
    const Job& job;
};

struct LowerOptions {
    /// For each argument, whether its value is to be taken as a constant.
    std::vector<bool> isConstant;
    /// For each argument, whether it is likely to be the same in the next call, which makes it a weight.
    std::vector<bool> isInvariant;
    /// No two arguments are the same variable.
    bool hasDistinctVariables = false;
    /// Assume nothing about the arguments, which leaves every op that depends on them to its kernel.
    bool isGeneric = false;
};

/// The value of a variable or an element of a list. Code is specialised to its type and sizes, besides those of the
/// argument itself. Null for other tensors.
const Tensor* heldBy(const Tensor& value);

/// Expresses a body in the IR for arguments like these, with its calls inlined and its constants folded. Throws a
/// Model error for what cannot run inside compiled code.
std::unique_ptr<Module> lower(const Subgraph& body, Subgraphs& bodies, std::span<const Tensor> arguments,
                              const LowerOptions& options, const StepContext& context);

/// Runs one of a module's derivations, and stores its results as their known tensors.
void derive(Module& module, const Op& derivation, const StepContext& context);

} // namespace jitscope::jit
