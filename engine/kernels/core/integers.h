#pragma once

#include "engine/graph/geometry/padding.h"
#include "engine/graph/tensors/tensor.h"

/// Sizes and positions as tensors.
namespace jitscope::kernels {

using geometry::Margins;
using geometry::marginsOf;

/// These two throw an Error when a value does not fit int32 and that is the type.
Tensor integerScalar(DataType type, std::int64_t value);
Tensor integerVector(DataType type, std::span<const std::int64_t> values);
/// 0, 1, 2, ... as int64.
Tensor positionsUpTo(std::int64_t count);

} // namespace jitscope::kernels
