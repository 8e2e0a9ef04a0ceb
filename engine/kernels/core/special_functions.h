#pragma once

/// Functions of real numbers that the standard library lacks.
namespace jitscope::kernels::math {

double erfinv(double x);
/// The inverse of the standard normal distribution function.
double ndtri(double p);
/// Unlike std::lgamma, it writes to no global.
double lgamma(double x);
double digamma(double x);

} // namespace jitscope::kernels::math
