#pragma once

#include "engine/kernels/core/elementwise.h"

/// The inner loops of all elementwise arithmetic, over contiguous elements. Reductions, scans and scatters are built
/// from them too, so that each op is compiled once for each of a few types.
namespace jitscope::kernels {

/// `out` may be one of the operands, but must not overlap them otherwise.
using UnaryLoop = void (*)(void* out, const void* x, std::int64_t count);
using BinaryLoop = void (*)(void* out, const void* a, const void* b, std::int64_t count);

/// The type whose loops serve `type`: its wideType(), or complex128.
DataType loopType(DataType type);
Tensor inLoopType(Tensor tensor);

/// The type is a loopType(). These throw an Error when the op does not take it.
UnaryLoop unaryLoop(UnaryOp op, DataType type);
BinaryLoop binaryLoop(BinaryOp op, DataType type);

} // namespace jitscope::kernels
