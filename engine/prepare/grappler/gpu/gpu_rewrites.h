#pragma once

#include "engine/prepare/draft.h"

#include <span>

/// What Grappler does only on a machine with a GPU. The GPU is taken to have compute capability 8 or more.
namespace jitscope {

/// auto_mixed_precision: runs products, convolutions and what lies between them in float16, and adds the casts.
void mixPrecision(Draft& draft, const PrepareOptions& options);

/// The layout optimizer: runs convolutions and their neighbours in the layout that cuDNN is fastest in.
void convertLayout(Draft& draft);

/// A step of remap(), for a node on a GPU. Says whether it changed the node.
bool fuseOnGpu(Draft& draft, DraftId id, bool jitIsOn);

// Steps of simplifyDependencies().

/// Whether a node that only passes values or order on has to stay for the sake of the edges between devices.
bool addsCrossings(const Draft& draft, DraftId id, std::span<const DraftId> consumers);
/// Where a node waits for several on another device, makes it wait for one NoOp there.
void groupCrossingControls(Draft& draft);

} // namespace jitscope
