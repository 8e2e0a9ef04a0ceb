#pragma once

#include "engine/jit/ir/fusion.h"

namespace jitscope::jit {

/// Moves stages so that large values live briefly, and are read or reused while they are in the cache. A product that
/// is larger than its factors, as the gradient of weights is, waits for its first reader. A variable is stored as soon
/// as its new value is known, which frees the old one.
std::vector<Stage> shortenLifetimes(const Module& module, std::vector<Stage> stages);

} // namespace jitscope::jit
