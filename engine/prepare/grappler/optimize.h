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
/// Makes a Size of the product of a shape.
void simplifyShapes(Draft& draft);
void simplifyArithmetic(Draft& draft);
void remap(Draft& draft, const PrepareOptions& options);
void removeDeadBranches(Draft& draft);
void simplifyDependencies(Draft& draft);

/// As the remapper and the layout optimizer sort. Later sorts break their ties by this order.
void sortDepthFirst(Draft& draft);

// Steps of foldConstants(). Each says whether it changed the node or its consumers.

/// Replaces by constants the shapes that are known, and the tensors that repeat one value.
bool foldShape(Draft& draft, DraftId id);
/// Removes work that a constant operand or a known shape makes void. `copyOp` is what stands for `x * 1`.
bool simplifyOp(Draft& draft, DraftId id, OpType copyOp);
/// Moves a constant operand towards other constants.
bool pushConstantDown(Draft& draft, DraftId id);
/// Gives the constant operands of a sum or a concatenation a node of their own, which can then fold.
bool gatherConstants(Draft& draft, DraftId id);

// Steps of simplifyArithmetic(). Each returns the node whose first output now stands for that of `id`, if any.

DraftId regroupSums(Draft& draft, DraftId id);
DraftId minimizeBroadcasts(Draft& draft, DraftId id);
DraftId composeUnaryOps(Draft& draft, DraftId id);
/// Moves the unary ops that all parts go through to the other side of a concatenation or a split.
DraftId hoistUnaryOps(Draft& draft, DraftId id);
/// Lets a reduction over segments read what its operands were gathered or cast from.
DraftId simplifySegmentReduction(Draft& draft, DraftId id);

// Steps of remap(). Each says whether it changed the node.

bool fuseContraction(Draft& draft, DraftId id);
/// The fusions of oneDNN that hold no contraction.
bool fuseForOnednn(Draft& draft, DraftId id);
/// Attention scores and normalization layers, which end in a sum.
bool fuseLayerForOnednn(Draft& draft, DraftId id);
bool splitBatchNorm(Draft& draft, DraftId id);
/// Hashes integers on the device that has them, without making strings of them.
void fuseHashing(Draft& draft, DraftId id);

/// A step of simplifyDependencies(): drops the control edges that a longer path implies. The draft must be sorted.
void reduceControlEdges(Draft& draft);

} // namespace jitscope
