#pragma once

#include "engine/jit/ir/module.h"

namespace jitscope::jit {

/// Drops what no result or effect needs, and lets each convolution absorb the scales, biases, residual sum and
/// rectifier that follow it. That folds batch normalisation into the weights.
void simplify(Module& module);

} // namespace jitscope::jit
