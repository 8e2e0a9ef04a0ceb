#pragma once

#include "engine/graph/graph.h"
#include "engine/graph/tensors/tensor.h"

#include <optional>
#include <span>

/// Which elements a slice takes. These throw an Error for one that does not fit its tensor.
namespace jitscope::geometry {

/// A box of elements inside a buffer: where it starts, and the step along each axis, which may be zero or negative.
struct Layout {
    std::int64_t offset = 0;
    Dims strides;
};

/// The elements that are taken from a row-major tensor.
struct SliceGeometry {
    /// The number of elements taken along each axis of the tensor.
    Dims box;
    Layout layout;
    /// The box with new axes added and shrunk ones dropped.
    Dims resultDims;
};

/// A StridedSlice with its masks applied. The first three have an entry for each axis of the tensor.
struct StridedSlice {
    Dims first;
    /// Negative where the size of the axis or a bound is unknown.
    Dims counts;
    Dims steps;
    Dims resultDims;
};

/// An index or a step, which static inference may not know.
using Bound = std::optional<std::int64_t>;

/// The node gives the five masks. A negative size is unknown.
StridedSlice resolveStridedSlice(const Node& node, const Dims& sizes, std::span<const Bound> begin,
                                 std::span<const Bound> end, std::span<const Bound> strides);
/// The same where all is known.
SliceGeometry stridedSliceGeometry(const Node& node, const Dims& dims, const Tensor& begin, const Tensor& end,
                                   const Tensor& strides);

/// How many entries the Slice op takes from an axis: a length of -1 stands for the rest. Negative when unknown.
std::int64_t sliceLength(std::int64_t size, Bound begin, Bound length);

/// The layout that reads the same box backwards along some axes.
Layout reversed(Layout layout, const Dims& box, const Dims& axes);

} // namespace jitscope::geometry
