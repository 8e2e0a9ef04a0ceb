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

} // namespace jitscope::kernels
