#pragma once

#include "engine/graph/geometry/checks.h"
#include "engine/graph/tensors/tensor.h"

#include <string_view>

/// The checks that kernels make of their tensors. Each throws an Error of kind Model.
namespace jitscope::kernels {

using geometry::checkedProduct;
using geometry::checkedSum;
using geometry::divideRoundingUp;
using geometry::fail;
using geometry::normalizeAxis;
using geometry::require;

[[noreturn, gnu::cold]] void failOnType(DataType type);

void requireRank(const Tensor& tensor, int rank, std::string_view what);
void requireMinimumRank(const Tensor& tensor, int rank, std::string_view what);
void requireDims(const Tensor& tensor, const Dims& dims, std::string_view what);
void requireSameType(const Tensor& a, const Tensor& b);

/// Fails when that many objects would pass the memory limit. Containers and the characters of strings are not counted
/// as tensor memory, so what makes them grow has to ask.
void requireRoom(std::int64_t count, std::size_t bytesEach, std::string_view what);

} // namespace jitscope::kernels
