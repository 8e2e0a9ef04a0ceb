#pragma once

#include "engine/graph/tensor.h"

#include <cstdint>

namespace jitscope::kernels {

enum class Reduction : std::uint8_t { Sum, Mean, Prod, Max, Min, All, Any };

/// Axes may be negative, and must not repeat.
Tensor reduce(Reduction reduction, const Tensor& x, const Dims& axes, bool keepDims = false);
/// What reducing no elements gives, as a scalar.
Tensor identityOf(Reduction reduction, DataType type);

} // namespace jitscope::kernels
