#pragma once

#include "engine/graph/tensors/tensor.h"

namespace jitscope::geometry {

/// What is added to, or cut from, the two ends of each axis.
struct Margins {
    Dims before;
    Dims after;
};

/// The two columns of a matrix of paddings or crops. Checks that there are `rank` rows and that no entry is negative.
Margins marginsOf(const Tensor& matrix, int rank);

/// Unknown, which is negative, when one of the three is.
std::int64_t paddedSize(std::int64_t size, std::int64_t before, std::int64_t after);
/// Throws an Error for margins that are negative or of another rank.
Dims paddedDims(const Dims& dims, const Margins& margins);

} // namespace jitscope::geometry
