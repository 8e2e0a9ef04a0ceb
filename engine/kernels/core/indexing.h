#pragma once

#include "engine/graph/tensors/tensor.h"

#include <cstdint>

/// Reading and writing at indices that come from the model. An index out of range throws an Error before anything
/// is written.
namespace jitscope::kernels {

/// As GatherV2 and GatherNd.
Tensor gather(const Tensor& params, const Tensor& indices, std::int64_t axis = 0, std::int64_t batchDims = 0);
Tensor gatherNd(const Tensor& params, const Tensor& indices);

/// Where a NaN makes two values incomparable, Min and Max keep the target, and their segment forms take the update.
enum class ScatterOp : std::uint8_t { Assign, Add, Sub, Mul, Div, Min, Max, SegmentMin, SegmentMax };

/// As ScatterUpdate and its kin: each index names a row. `updates` has a row for each index, or is a scalar.
/// Repeated indices apply in order. Makes `target` exclusive first.
void scatterRows(ScatterOp op, Tensor& target, const Tensor& indices, const Tensor& updates);
/// As ScatterNdUpdate and its kin: the last axis of `indices` holds coordinates.
void scatterNd(ScatterOp op, Tensor& target, const Tensor& indices, const Tensor& updates);

} // namespace jitscope::kernels
