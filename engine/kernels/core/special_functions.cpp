#include "engine/kernels/core/special_functions.h"

#include <cmath>
#include <limits>
#include <numbers>

namespace jitscope::kernels::math {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();

/// The x >= 0 with erf(x) = inner and erfc(x) = tail. Of the two, the smaller is the one that kept its digits.
double solveErf(double inner, double tail) {
    if (tail <= 0) {
        return tail == 0 ? infinity : notANumber;
    }
    // A closed form that is good to two or three digits, then Halley's iteration, which triples them each time.
    constexpr double shape = 0.147;
    const double logarithm = std::log(tail * (1 + inner));
    const double middle = (2 / (std::numbers::pi * shape)) + (logarithm / 2);
    double x = inner < 0.01 ? inner : std::sqrt(std::sqrt((middle * middle) - (logarithm / shape)) - middle);
    for (int round = 0; round < 4; ++round) {
        const double error = inner < tail ? std::erf(x) - inner : tail - std::erfc(x);
        const double step = error / (2 * std::numbers::inv_sqrtpi * std::exp(-x * x));
        x -= step / (1 + (x * step));
    }
    return x;
}

} // namespace

double erfinv(double x) { return std::copysign(solveErf(std::abs(x), 1 - std::abs(x)), x); }

double ndtri(double p) {
    const double centred = (2 * p) - 1;
    return std::copysign(std::numbers::sqrt2 * solveErf(std::abs(centred), 2 * (p < 0.5 ? p : 1 - p)), centred);
}

double lgamma(double x) {
    int sign = 0;
    return lgamma_r(x, &sign);
}

double digamma(double x) {
    double sum = 0;
    if (x <= 0) {
        if (x == std::floor(x)) {
            return notANumber;
        }
        sum = -std::numbers::pi / std::tan(std::numbers::pi * (x - std::round(x)));
        x = 1 - x;
    }
    // The recurrence moves x to where the asymptotic series has converged.
    while (x < 16) {
        sum -= 1 / x;
        x += 1;
    }
    const double s = 1 / (x * x);
    const double series = s * (1.0 / 12 - s * (1.0 / 120 - s * (1.0 / 252 - s * (1.0 / 240 - s / 132))));
    return sum + std::log(x) - (0.5 / x) - series;
}

} // namespace jitscope::kernels::math
