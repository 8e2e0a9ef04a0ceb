#pragma once

#include "engine/graph/tensors/tensor.h"

/// The characters of a string tensor lie outside its buffer, so the memory limit does not see them. Whatever repeats
/// or joins strings asks here first. Sizes are doubles, so that no product overflows.
namespace jitscope {

/// The characters in `count` elements that repeat those of `tensor` evenly. Zero unless it holds strings.
double textBytes(const Tensor& tensor, std::int64_t count);
inline double textBytes(const Tensor& tensor) { return textBytes(tensor, tensor.size()); }

/// Throws a Model error if one tensor may not hold this much text.
void checkTextBytes(double bytes);

} // namespace jitscope
