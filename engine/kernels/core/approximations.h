#pragma once

#include <array>
#include <cstdint>

/// The numbers behind the float32 transcendental functions, for the kernels and for generated code alike. The
/// coefficients of a polynomial start with its constant term.
namespace jitscope::kernels::approximations {

constexpr float log2OfE = 1.44269504F;
/// The high part has so few bits that its product with an exponent is exact.
constexpr float ln2High = 0x1.62E4p-1F;
constexpr float ln2Low = 1.42860682e-6F;
/// Adding this leaves the nearest integer in the low bits.
constexpr float roundingShifter = 0x1.8p23F;
constexpr std::uint32_t bitsOfRootOfHalf = 0x3F3504F3;

/// Beyond these arguments the results no longer change.
constexpr float lowestExponential = -104;
constexpr float highestExponential = 89;
constexpr float saturatedExpm1 = -20;
constexpr float saturatedTanh = 10;
constexpr float saturatedErfc = 11;

/// (exp(r) - 1 - r) / r^2
constexpr std::array exponential{1.F / 2, 1.F / 6, 1.F / 24, 1.F / 120, 1.F / 720, 1.F / 5040};
/// log(m) / s in s^2, where s = (m - 1) / (m + 1).
constexpr std::array logarithm{2.F, 2.F / 3, 2.F / 5, 2.F / 7, 2.F / 9};
/// erf(x) / x in x^2, below 1.
constexpr std::array smallErf{1.12837911F,    -0.376123428F,  0.112803169F,
                              -0.0267150551F, 0.00492176181F, -0.000564805989F};
/// A Chebyshev fit of erfc(x) exp(x^2) / t in t = 2 / (2 + x).
constexpr std::array scaledErfc{0.28208217F,  0.282454967F,  0.242494255F, 0.205189347F, -0.0326891579F,
                                0.286999553F, -0.495058239F, 0.288369805F, -0.059842702F};

} // namespace jitscope::kernels::approximations
