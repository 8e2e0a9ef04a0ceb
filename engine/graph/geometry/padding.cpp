#include "engine/graph/geometry/padding.h"

#include "engine/graph/geometry/checks.h"

#include <algorithm>

namespace jitscope::geometry {

Margins marginsOf(const Tensor& matrix, int rank) {
    const Dims wanted{rank, 2};
    require(matrix.dims() == wanted, "the paddings must have the shape ", wanted, ", but have ", matrix.dims());
    Margins margins;
    for (int axis = 0; axis < rank; ++axis) {
        const Dims pair = matrix.row(axis).toDims();
        require(pair[0] >= 0 && pair[1] >= 0, "paddings must not be negative, but axis ", axis, " has ", pair);
        margins.before.append(pair[0]);
        margins.after.append(pair[1]);
    }
    return margins;
}

std::int64_t paddedSize(std::int64_t size, std::int64_t before, std::int64_t after) {
    return std::min({size, before, after}) < 0 ? Shape::unknownDim : checkedSum(size, checkedSum(before, after));
}

Dims paddedDims(const Dims& dims, const Margins& margins) {
    const auto& [before, after] = margins;
    require(before.rank() == dims.rank() && after.rank() == dims.rank(), "the paddings do not fit the shape ", dims);
    Dims padded;
    for (int axis = 0; axis < dims.rank(); ++axis) {
        require(before[axis] >= 0 && after[axis] >= 0, "paddings must not be negative: ", before, " and ", after);
        padded.append(paddedSize(dims[axis], before[axis], after[axis]));
    }
    return padded;
}

} // namespace jitscope::geometry
