#pragma once

#include "engine/graph/tensors/tensor.h"

#include <span>
#include <vector>

/// What tensor lists and tensor arrays have in common.
namespace jitscope::kernels {

/// Throws an Error unless `index` is a position in a sequence of that size.
std::size_t positionIn(std::int64_t index, std::size_t size);
/// Throws an Error unless the tensor has that type and fits that shape.
void requireElement(const Tensor& element, DataType type, const Shape& shape);
/// What stands for an element that was never set. Throws an Error when the shape is not fully known.
Tensor zeroElement(DataType type, const Shape& shape);

/// Stacks along a new first axis. Unset elements are zeros of `shape`, or of the shape of the others.
Tensor stackElements(std::vector<Tensor> elements, DataType type, const Shape& shape);
/// Joins along the first axis, and gives the length of each element. `rowShape` serves when there are none.
std::pair<Tensor, Tensor> concatenateElements(std::span<const Tensor> elements, DataType type, const Shape& rowShape);
/// The reverse of concatenateElements().
std::vector<Tensor> splitElements(const Tensor& joined, const Tensor& lengths);

} // namespace jitscope::kernels
