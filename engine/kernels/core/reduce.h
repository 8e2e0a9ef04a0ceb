#pragma once

#include "engine/kernels/core/elementwise.h"

#include <cstdint>

namespace jitscope::kernels {

enum class Reduction : std::uint8_t { Sum, Mean, Prod, Max, Min, All, Any };

/// Axes may be negative, and must not repeat.
Tensor reduce(Reduction reduction, const Tensor& x, const Dims& axes, bool keepDims = false);
/// The op that joins two partial results.
BinaryOp combinerOf(Reduction reduction);
/// What reducing no elements gives, as a scalar.
Tensor identityOf(Reduction reduction, DataType type);
/// The same, but the largest finite floats stand in for the infinities.
Tensor finiteIdentityOf(Reduction reduction, DataType type);

} // namespace jitscope::kernels
