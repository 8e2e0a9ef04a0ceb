#pragma once

#include "engine/graph/graph.h"
#include "engine/graph/tensors/tensor.h"

#include <span>

/// Rearranging the elements of tensors of any type. Results may share the buffer of an operand.
namespace jitscope::kernels {

/// A box of elements inside a buffer: where it starts, and the step along each axis, which may be zero or negative.
struct Layout {
    std::int64_t offset = 0;
    Dims strides;
};

/// Copies a box of the sizes `box`. The caller has checked that both layouts stay inside their tensors.
void copyBox(const Dims& box, Tensor& to, const Layout& toLayout, const Tensor& from, const Layout& fromLayout);

/// Writes one element of a plain type `count` times.
void fillElements(std::size_t elementBytes, void* to, const void* element, std::int64_t count);
/// The steps that read a tensor of the sizes `from` as though it had the sizes `to`. Throws when it cannot.
Dims broadcastStrides(const Dims& from, const Dims& to);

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

/// What a StridedSlice takes from a tensor of known sizes.
struct SliceGeometry {
    /// The number of elements taken along each axis of the tensor.
    Dims box;
    Layout layout;
    /// The box with new axes added and shrunk ones dropped.
    Dims resultDims;
};

/// The node gives the five masks.
SliceGeometry stridedSliceGeometry(const Node& node, const Dims& dims, const Tensor& begin, const Tensor& end,
                                   const Tensor& strides);
Tensor readSlice(const Tensor& x, const SliceGeometry& geometry);
/// Broadcasts `value` to the slice. Makes `target` exclusive first.
void writeSlice(Tensor& target, const SliceGeometry& geometry, const Tensor& value);

} // namespace jitscope::kernels
