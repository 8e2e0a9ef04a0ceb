#pragma once

#include "engine/graph/basics/code.h"

namespace jitscope::codes {

// Rewrites, as they appear in origins and fates. Lowering:
inline constexpr Code inlineCall{"inline-call"};
inline constexpr Code lowerIf{"lower-if"};
inline constexpr Code lowerCase{"lower-case"};
inline constexpr Code lowerWhile{"lower-while"};
inline constexpr Code regionLaunch{"region-launch"};
inline constexpr Code pruning{"pruning"};
inline constexpr Code keptWhole{"kept-whole"};

// Grappler:
inline constexpr Code deadNodes{"dead-nodes"};
inline constexpr Code passThrough{"pass-through"};
inline constexpr Code mergeDuplicates{"merge-duplicates"};
inline constexpr Code foldConstants{"fold-constants"};
inline constexpr Code foldShapes{"fold-shapes"};
inline constexpr Code simplifyOps{"simplify-ops"};
inline constexpr Code simplifyArithmetic{"simplify-arithmetic"};
inline constexpr Code regroupSums{"regroup-sums"};
inline constexpr Code composeUnaryOps{"compose-unary-ops"};
inline constexpr Code fuseContraction{"fuse-contraction"};
inline constexpr Code fuseOnednn{"fuse-onednn"};
inline constexpr Code fuseBatchNorm{"fuse-batch-norm"};
inline constexpr Code fuseHashing{"fuse-hashing"};
inline constexpr Code convertLayout{"convert-layout"};
inline constexpr Code mixedPrecision{"mixed-precision"};
inline constexpr Code splitBatchNorm{"split-batch-norm"};
inline constexpr Code deadBranches{"dead-branches"};
inline constexpr Code simplifyDependencies{"simplify-dependencies"};

// Notices.
/// Nothing was fetched, so a signature or the natural outputs were taken.
inline constexpr Code entryAssumed{"entry-assumed"};
/// A rewrite drops the scope attributes of `node` and `related`.
inline constexpr Code paintLost{"paint-lost"};
inline constexpr Code gpuSimulated{"gpu-simulated"};
/// The model asks for a GPU, and the target has none.
inline constexpr Code gpuNotUsed{"gpu-not-used"};

} // namespace jitscope::codes
