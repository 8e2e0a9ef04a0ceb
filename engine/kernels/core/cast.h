#pragma once

#include "engine/graph/tensors/tensor.h"

namespace jitscope::kernels {

/// Converts between any two of the number types and bool, as the Cast op does. The same type costs nothing.
Tensor cast(Tensor tensor, DataType type);
void castElements(DataType toType, void* to, DataType fromType, const void* from, std::int64_t count);

/// The type in which kernels compute: float32 for the 16-bit floats, int32 for integers of 8 and 16 bits, int64 for
/// uint32, and every other type itself.
DataType wideType(DataType type);
Tensor widened(Tensor tensor);

/// A scalar of any number type, or bool.
Tensor scalarOf(DataType type, double value);

} // namespace jitscope::kernels
