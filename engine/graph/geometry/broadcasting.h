#pragma once

#include "engine/graph/tensors/tensor_dims.h"

#include <optional>

/// NumPy's broadcasting: shapes line up at their ends, and a size of 1 stretches.
namespace jitscope::geometry {

/// Nothing when the sizes do not fit each other.
std::optional<Dims> tryBroadcast(const Dims& a, const Dims& b);
/// The same, but throws an Error.
Dims broadcastDims(const Dims& a, const Dims& b);

/// A negative size is unknown, and two that are equal stand for one size. Nothing when they do not fit each other.
std::optional<std::int64_t> broadcastSize(std::int64_t a, std::int64_t b);
/// With such sizes. The rank is unknown when the shapes do not fit each other.
Shape broadcastShapes(const Shape& a, const Shape& b);

/// The steps that read a tensor of the sizes `from` as though it had the sizes `to`. Throws an Error when it cannot.
Dims broadcastStrides(const Dims& from, const Dims& to);
/// The axes of the result over which the gradient of `own` is summed, as BroadcastGradientArgs gives them.
Dims stretchedAxes(const Dims& own, const Dims& other);

} // namespace jitscope::geometry
