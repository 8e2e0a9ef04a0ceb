#pragma once

#include "engine/graph/tensors/tensor.h"

#include <random>
#include <string>

namespace jitscope::test {

/// Empty when the tensors agree, or else their first differences. Integers and strings must be equal. A floating
/// value may be off by slack * (the precision of its type) * (|expected| + floor), but NaN and infinity must match.
std::string differences(const Tensor& actual, const Tensor& expected, double slack = 1, double floor = 1);

/// Multiples of 1/16 from -4 to 4, whose sums and products of two are exact in float32.
Tensor randomTensor(std::mt19937& random, DataType type, const Dims& dims);
std::int64_t randomBetween(std::mt19937& random, std::int64_t low, std::int64_t high);

} // namespace jitscope::test
