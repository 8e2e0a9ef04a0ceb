#include "engine/kernels/core/magnitude.h"

#include "engine/kernels/core/cast.h"
#include "engine/kernels/core/parallel.h"
#include "engine/kernels/core/vectorize.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <mutex>

namespace jitscope::kernels {

double largestMagnitude(std::span<const float> values) {
    // Without their signs, floats are in the order of their bits, and NaN comes last.
    constexpr std::int32_t allButSign = 0x7FFF'FFFF;
    std::mutex mutex;
    std::int32_t largest = 0;
    parallelFor(std::ssize(values), 1, [&](std::int64_t begin, std::int64_t end) {
        std::int32_t ofRange = 0;
        vectorized([=, in = values.data(), out = &ofRange] {
            std::int32_t bits = 0;
#pragma omp simd reduction(max : bits)
            for (std::int64_t i = begin; i < end; ++i) {
                const std::int32_t own = std::bit_cast<std::int32_t>(in[i]) & allButSign;
                bits = own > bits ? own : bits;
            }
            *out = bits;
        });
        const std::scoped_lock lock(mutex);
        largest = std::max(largest, ofRange);
    });
    const auto magnitude = std::bit_cast<float>(largest);
    return std::isnan(magnitude) ? HUGE_VAL : magnitude;
}

bool isAllFinite(const Tensor& x) {
    if (x.type() == DataType::Float64) {
        return std::ranges::all_of(x.values<double>(), [](double value) { return std::isfinite(value); });
    }
    return std::isfinite(largestMagnitude(widened(x).values<float>()));
}

} // namespace jitscope::kernels
