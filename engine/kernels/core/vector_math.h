#pragma once

#include "engine/kernels/core/approximations.h"

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

/// Functions without calls or tables, so that a float loop over them vectorises. They are right for NaN, infinities
/// and zeros, and within a few units in the last place elsewhere. The double versions are the standard library's.
namespace jitscope::kernels::math {

namespace fit = approximations;

namespace detail {

template <std::size_t From = 0, std::size_t Count>
float polynomial([[maybe_unused]] float x, const std::array<float, Count>& coefficients) {
    if constexpr (From + 1 == Count) {
        return coefficients[From];
    } else {
        return coefficients[From] + (x * polynomial<From + 1>(x, coefficients));
    }
}

inline float powerOfTwo(std::int32_t exponent) {
    return std::bit_cast<float>(static_cast<std::uint32_t>(exponent + 127) << 23U);
}

/// exp(x) = 2^exponent * (1 + excess)
struct SplitExponential {
    explicit SplitExponential(float x) {
        const float shifted = (x * fit::log2OfE) + fit::roundingShifter;
        const float whole = shifted - fit::roundingShifter;
        const float r = (x - (whole * fit::ln2High)) - (whole * fit::ln2Low);
        exponent = static_cast<std::int16_t>(std::bit_cast<std::uint32_t>(shifted));
        excess = r + (r * r * polynomial(r, fit::exponential));
    }
    std::int32_t exponent;
    float excess;
};

} // namespace detail

/// These two keep a NaN in `x`.
template <typename T> T atLeast(T x, T floor) { return x < floor ? floor : x; }
template <typename T> T atMost(T x, T ceiling) { return x > ceiling ? ceiling : x; }

inline float exp(float x) {
    const detail::SplitExponential parts(atMost(atLeast(x, fit::lowestExponential), fit::highestExponential));
    // In two steps, because the power of two alone may not fit a float.
    const std::int32_t half = parts.exponent >> 1;
    return (1 + parts.excess) * detail::powerOfTwo(half) * detail::powerOfTwo(parts.exponent - half);
}

/// exp(x) - 1, for x of at most 80.
inline float smallExpm1(float x) {
    const detail::SplitExponential parts(atLeast(x, fit::saturatedExpm1));
    const float scale = detail::powerOfTwo(parts.exponent);
    return (scale * parts.excess) + (scale - 1);
}

inline float tanh(float x) {
    const float grown = smallExpm1(2 * atMost(std::abs(x), fit::saturatedTanh));
    return std::copysign(grown / (grown + 2), x);
}

inline float log(float x) {
    constexpr float infinity = std::numeric_limits<float>::infinity();
    const bool isSubnormal = x < 0x1p-126F;
    const auto bits = std::bit_cast<std::uint32_t>(isSubnormal ? x * 0x1p24F : x);
    const std::int32_t exponent = static_cast<std::int32_t>(bits - fit::bitsOfRootOfHalf) >> 23;
    const auto mantissa = std::bit_cast<float>(bits - (static_cast<std::uint32_t>(exponent) << 23U));
    const float s = (mantissa - 1) / (mantissa + 1);
    const float series = s * detail::polynomial(s * s, fit::logarithm);
    const float whole = static_cast<float>(exponent) - (isSubnormal ? 24.F : 0.F);
    const float finite = (whole * fit::ln2High) + ((whole * fit::ln2Low) + series);
    const float outside = x == 0 ? -infinity : std::numeric_limits<float>::quiet_NaN();
    const float inside = x == infinity ? infinity : finite;
    return x > 0 ? inside : outside;
}

inline float log1p(float x) {
    // The quotient undoes the rounding of the sum.
    const float sum = 1 + x;
    const float corrected = log(sum) * (sum == x ? 1.F : x / (sum - 1));
    return sum == 1 ? x : corrected;
}

inline float erfc(float x) {
    const float size = atMost(std::abs(x), fit::saturatedErfc);
    const float t = 2 / (2 + size);
    const float tail = exp(-size * size) * t * detail::polynomial(t, fit::scaledErfc);
    return x < 0 ? 2 - tail : tail;
}

inline float erf(float x) {
    const float nearZero = x * detail::polynomial(x * x, fit::smallErf);
    const float farOut = std::copysign(1 - erfc(std::abs(x)), x);
    return std::abs(x) < 1 ? nearZero : farOut;
}

inline double exp(double x) { return std::exp(x); }
inline double smallExpm1(double x) { return std::expm1(x); }
inline double tanh(double x) { return std::tanh(x); }
inline double log(double x) { return std::log(x); }
inline double log1p(double x) { return std::log1p(x); }
inline double erf(double x) { return std::erf(x); }
inline double erfc(double x) { return std::erfc(x); }

template <typename T> T sigmoid(T x) { return 1 / (1 + exp(-x)); }

constexpr double seluScale = 1.0507009873554805;
constexpr double seluScaledAlpha = 1.7580993408473769;

} // namespace jitscope::kernels::math
