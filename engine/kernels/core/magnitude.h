#pragma once

#include "engine/graph/tensors/tensor.h"

#include <span>

namespace jitscope::kernels {

/// The largest absolute value, or infinity if one is NaN. It costs one read of the memory.
double largestMagnitude(std::span<const float> values);

/// Whether a tensor of floats has neither NaN nor an infinity.
bool isAllFinite(const Tensor& x);

} // namespace jitscope::kernels
