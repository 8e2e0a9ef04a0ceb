#pragma once

#include "engine/graph/basics/code.h"

namespace jitscope::codes {

// A whole graph is left alone. not-marked means that the pass did not run, or failed.
inline constexpr Code alreadyClustered{"already-clustered"};
inline constexpr Code tpuGraph{"tpu-graph"};
inline constexpr Code loopFrameCycle{"loop-frame-cycle"};
inline constexpr Code notMarked{"not-marked"};

// A node is no candidate.
inline constexpr Code outOfFuel{"out-of-fuel"};
inline constexpr Code compileAttrFalse{"compile-attr-false"};
inline constexpr Code noJitDevice{"no-jit-device"};
inline constexpr Code jitNotEnabled{"jit-not-enabled"};
inline constexpr Code notInOpsToCluster{"not-in-ops-to-cluster"};
inline constexpr Code statefulMustBeConstant{"stateful-must-be-constant"};
inline constexpr Code loopPivotIdentity{"loop-pivot-identity"};

// The checker refuses a node. It also uses cannot-instantiate.
inline constexpr Code topLevelArg{"top-level-arg"};
inline constexpr Code scopedAllocator{"scoped-allocator"};
inline constexpr Code calleeNotCompilable{"callee-not-compilable"};
inline constexpr Code stringConst{"string-const"};
inline constexpr Code refIdentity{"ref-identity"};
inline constexpr Code noXlaKernel{"no-xla-kernel"};
inline constexpr Code statefulRandom{"stateful-random"};
inline constexpr Code controlTrigger{"control-trigger"};
inline constexpr Code assertOrCheckNumerics{"assert-or-check-numerics"};
inline constexpr Code collectiveOp{"collective-op"};
inline constexpr Code whereOp{"where-op"};
inline constexpr Code uniqueOp{"unique-op"};
inline constexpr Code variantTensor{"variant-tensor"};
inline constexpr Code stackOp{"stack-op"};
inline constexpr Code tensorArrayOp{"tensor-array-op"};
inline constexpr Code resourceInFunction{"resource-in-function"};
inline constexpr Code inaccurateOp{"inaccurate-op"};
inline constexpr Code slowOp{"slow-op"};
inline constexpr Code missingFunctionAttr{"missing-function-attr"};
inline constexpr Code callTooDeep{"call-too-deep"};

// Two groups stay apart.
inline constexpr Code deadnessMismatch{"deadness-mismatch"};
inline constexpr Code deviceMismatch{"device-mismatch"};
inline constexpr Code scopeMismatch{"scope-mismatch"};
inline constexpr Code maxClusterSize{"max-cluster-size"};
inline constexpr Code crossDeviceDependency{"cross-device-dependency"};
inline constexpr Code resourceHazard{"resource-hazard"};
inline constexpr Code wouldCreateCycle{"would-create-cycle"};

// Two groups stay apart under the legacy rules.
inline constexpr Code shapeOpFirst{"shape-op-first"};
inline constexpr Code neitherRequested{"neither-requested"};
inline constexpr Code notRetried{"not-retried"};

// A candidate is left out.
inline constexpr Code fillDeclustered{"fill-declustered"};
inline constexpr Code tooSmall{"too-small"};
inline constexpr Code hostCopyDecluster{"host-copy-decluster"};
inline constexpr Code recompilationDecluster{"recompilation-decluster"};
inline constexpr Code rootShapeDecluster{"root-shape-decluster"};

// A dump's own clusters are shown, and the node is in none.
inline constexpr Code notRecorded{"not-recorded"};

// Origins of the nodes that the passes add, besides host-copy-decluster.
inline constexpr Code cloneConstants{"clone-constants"};

// TensorFlow would fail.
inline constexpr Code errorGraphCycle{"error-graph-cycle"};
inline constexpr Code errorIllegalCycle{"error-illegal-cycle"};
inline constexpr Code errorBadDevice{"error-bad-device"};
inline constexpr Code errorBadFrames{"error-bad-frames"};
inline constexpr Code errorBadOpList{"error-bad-op-list"};
inline constexpr Code errorMissingFunction{"error-missing-function"};
inline constexpr Code errorDeadness{"error-deadness"};
inline constexpr Code errorNotMaximal{"error-not-maximal"};

} // namespace jitscope::codes
