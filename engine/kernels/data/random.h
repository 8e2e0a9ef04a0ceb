#pragma once

#include "engine/kernels/data/philox.h"
#include "engine/kernels/kernel.h"
#include "engine/kernels/resources.h"

#include <cstdint>

namespace jitscope::kernels {

/// Makes the random ops that have no seed of their own repeatable: each draws from this seed and its node's name.
/// Without this call they behave as with the seed 0.
void setSessionSeed(Resources& resources, std::uint64_t seed);

/// The node's own stream, which moves on by `blocks`.
Philox takeFromNode(const Context& context, std::uint64_t blocks);

} // namespace jitscope::kernels
