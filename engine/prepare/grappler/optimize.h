#pragma once

#include "engine/prepare/draft.h"

#include <functional>

namespace jitscope {

/// Runs the rewrites of Grappler that decide clusters, in its order. `inlineFunctions` is its function optimizer.
void optimize(Draft& draft, const PrepareOptions& options, const Job& job,
              const std::function<void()>& inlineFunctions);

// The rewrites, one a file. Each keeps the meaning of the graph up to rounding, and the names of preserved nodes.

/// Drops what the preserved nodes do not need, and bypasses nodes that only pass a value on.
void pruneModel(Draft& draft);
void mergeDuplicates(Draft& draft);
void foldConstants(Draft& draft);
void simplifyArithmetic(Draft& draft);
void remap(Draft& draft, const PrepareOptions& options);
void removeDeadBranches(Draft& draft);
void simplifyDependencies(Draft& draft);

// Steps of foldConstants(). Each says whether it changed the node or its consumers.

/// Replaces by constants the shapes that are known, and the tensors that repeat one value.
bool foldShape(Draft& draft, NodeId id);
/// Removes work that a constant operand or a known shape makes void. `copyOp` is what stands for `x * 1`.
bool simplifyOp(Draft& draft, NodeId id, OpType copyOp);
/// Moves a constant operand towards other constants.
bool pushConstantDown(Draft& draft, NodeId id);

// Steps of simplifyArithmetic(). Each returns the node whose first output now stands for that of `id`, if any.

NodeId regroupSums(Draft& draft, NodeId id);
NodeId minimizeBroadcasts(Draft& draft, NodeId id);
NodeId composeUnaryOps(Draft& draft, NodeId id);

// Steps of remap(). Each says whether it changed the node.

bool fuseContraction(Draft& draft, NodeId id);
/// The fusions of oneDNN that hold no contraction.
bool fuseForOnednn(Draft& draft, NodeId id);
bool splitBatchNorm(Draft& draft, NodeId id);

/// A step of simplifyDependencies(): drops the control edges that a longer path implies. The draft must be sorted.
void reduceControlEdges(Draft& draft);

} // namespace jitscope
