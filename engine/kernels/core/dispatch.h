#pragma once

#include "engine/kernels/core/checks.h"

#include <complex>
#include <type_traits>

namespace jitscope {
template <> inline constexpr DataType dataTypeOf<std::complex<float>> = DataType::Complex64;
template <> inline constexpr DataType dataTypeOf<std::complex<double>> = DataType::Complex128;
} // namespace jitscope

/// From a DataType to a C++ type. Every listed type costs compile time, so list few and cast() the others to them.
namespace jitscope::kernels {

using Complex64 = std::complex<float>;
using Complex128 = std::complex<double>;
template <typename T> constexpr bool isComplexType = std::is_same_v<T, Complex64> || std::is_same_v<T, Complex128>;

/// Calls `body.operator()<T>()`, as in dispatch<float, double>(type, [&]<typename T>() { ... }). Throws an Error
/// when the type is not listed.
template <typename... Types, typename Body> void dispatch(DataType type, const Body& body) {
    if (!((type == dataTypeOf<Types> && (body.template operator()<Types>(), true)) || ...)) {
        failOnType(type);
    }
}

/// The real types that widened() gives for floating types, and for all but unsigned 64-bit ones.
template <typename Body> void dispatchFloat(DataType type, const Body& body) { dispatch<float, double>(type, body); }
template <typename Body> void dispatchReal(DataType type, const Body& body) {
    dispatch<float, double, std::int32_t, std::int64_t>(type, body);
}

} // namespace jitscope::kernels
