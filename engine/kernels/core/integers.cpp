#include "engine/kernels/core/integers.h"

#include "engine/kernels/core/checks.h"

#include <numeric>
#include <utility>

namespace jitscope::kernels {

Tensor integerScalar(DataType type, std::int64_t value) { return integerVector(type, {&value, 1}).reshaped({}); }

Tensor integerVector(DataType type, std::span<const std::int64_t> values) {
    for (const std::int64_t value : values) {
        require(type != DataType::Int32 || std::in_range<std::int32_t>(value), value, " does not fit int32");
    }
    return Tensor::ofIntegers(type, {std::ssize(values)}, values);
}

Tensor positionsUpTo(std::int64_t count) {
    Tensor positions(DataType::Int64, {count});
    const std::span values = positions.mutableValues<std::int64_t>();
    std::iota(values.begin(), values.end(), std::int64_t{0});
    return positions;
}

Margins marginsOf(const Tensor& matrix, int rank) {
    requireDims(matrix, {rank, 2}, "the paddings");
    Margins margins;
    for (int axis = 0; axis < rank; ++axis) {
        const Dims pair = matrix.row(axis).toDims();
        require(pair[0] >= 0 && pair[1] >= 0, "paddings must not be negative, but axis ", axis, " has ", pair);
        margins.before.append(pair[0]);
        margins.after.append(pair[1]);
    }
    return margins;
}

} // namespace jitscope::kernels
