#pragma once

#include "engine/kernels/core/vector_math.h"

#include <array>
#include <cstdint>

/// Reductions of contiguous floats, to be called inside vectorized().
namespace jitscope::kernels {

/// Keeps a partial result in each of several vectors' lanes, which hides the latency and keeps rounding errors small.
template <typename T, typename Combine> T foldRow(const T* row, std::int64_t count, T identity, Combine combine) {
    constexpr int lanes = 32;
    std::int64_t done = 0;
    T result = identity;
    if (count >= lanes) {
        std::array<T, lanes> partial;
        partial.fill(identity);
        for (; done + lanes <= count; done += lanes) {
#pragma omp simd
            for (int lane = 0; lane < lanes; ++lane) {
                partial[lane] = combine(partial[lane], row[done + lane]);
            }
        }
#pragma GCC unroll 5
        for (int width = lanes / 2; width > 0; width /= 2) {
#pragma omp simd
            for (int lane = 0; lane < width; ++lane) {
                partial[lane] = combine(partial[lane], partial[lane + width]);
            }
        }
        result = partial[0];
    }
    for (; done < count; ++done) {
        result = combine(result, row[done]);
    }
    return result;
}

template <typename T> T sumOfRow(const T* row, std::int64_t count) {
    return foldRow(row, count, T{0}, [](T a, T b) { return a + b; });
}

/// NaN when the row has one.
template <typename T> T maximumOfRow(const T* row, std::int64_t count) {
    return foldRow(row, count, -std::numeric_limits<T>::infinity(),
                   [](T a, T b) { return std::isnan(b) ? b : math::atLeast(a, b); });
}

} // namespace jitscope::kernels
