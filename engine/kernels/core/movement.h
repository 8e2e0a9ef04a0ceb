#pragma once

#include "engine/graph/geometry/broadcasting.h"
#include "engine/graph/geometry/slicing.h"
#include "engine/graph/tensors/tensor.h"

#include <span>

/// Rearranging the elements of tensors of any type. Results may share the buffer of an operand.
namespace jitscope::kernels {

using geometry::broadcastStrides;
using geometry::Layout;
using geometry::SliceGeometry;
using geometry::stridedSliceGeometry;

/// Copies a box of the sizes `box`. The caller has checked that both layouts stay inside their tensors.
void copyBox(const Dims& box, Tensor& to, const Layout& toLayout, const Tensor& from, const Layout& fromLayout);

/// Writes one element of a plain type `count` times.
void fillElements(std::size_t elementBytes, void* to, const void* element, std::int64_t count);

Tensor broadcastTo(const Tensor& x, const Dims& dims);
Tensor transpose(const Tensor& x, const Dims& permutation);
Tensor slice(const Tensor& x, const Dims& begin, const Dims& sizes);
/// `count` entries of one axis.
Tensor sliceAxis(const Tensor& x, int axis, std::int64_t first, std::int64_t count);
/// There must be at least one part. stack() puts them along a new axis.
Tensor concatenate(std::span<const Tensor> parts, std::int64_t axis);
Tensor stack(std::span<const Tensor> parts, std::int64_t axis);
/// Surrounds `x` with a scalar, or with zeros when `value` has no value.
Tensor pad(const Tensor& x, const Dims& before, const Dims& after, const Tensor& value = {});
Tensor reverse(const Tensor& x, const Dims& axes);

Tensor readSlice(const Tensor& x, const SliceGeometry& geometry);
/// Broadcasts `value` to the slice. Makes `target` exclusive first.
void writeSlice(Tensor& target, const SliceGeometry& geometry, const Tensor& value);

} // namespace jitscope::kernels
