#include "engine/kernels/core/dispatch.h"
#include "engine/kernels/core/loops.h"
#include "engine/kernels/core/special_functions.h"
#include "engine/kernels/core/vector_math.h"
#include "engine/kernels/core/vectorize.h"

namespace jitscope::kernels {
namespace {

using enum UnaryOp;

template <typename T, typename Function> UnaryLoop each(Function /*function*/) {
    return [](void* out, const void* x, std::int64_t count) {
        using Result = std::conditional_t<std::is_same_v<std::invoke_result_t<Function, T>, bool>, bool, T>;
        for (std::int64_t i = 0; i < count; ++i) {
            static_cast<Result*>(out)[i] = static_cast<Result>(Function{}(static_cast<const T*>(x)[i]));
        }
    };
}

/// As each(), but float32 is vectorised.
template <typename T, typename Function> UnaryLoop fast(Function function) {
    if constexpr (std::is_same_v<T, float>) {
        return [](void* out, const void* x, std::int64_t count) {
            vectorized([to = static_cast<float*>(out), from = static_cast<const float*>(x), count] {
#pragma omp simd
                for (std::int64_t i = 0; i < count; ++i) {
                    to[i] = Function{}(from[i]);
                }
            });
        };
    } else {
        return each<T>(function);
    }
}

// clang-format off
/// The functions that floats and complex numbers take from the standard library.
template <typename T> UnaryLoop trigonometricLoop(UnaryOp op) {
    switch (op) {
    case Sin: return each<T>([](T x) { return std::sin(x); });
    case Cos: return each<T>([](T x) { return std::cos(x); });
    case Tan: return each<T>([](T x) { return std::tan(x); });
    case Asin: return each<T>([](T x) { return std::asin(x); });
    case Acos: return each<T>([](T x) { return std::acos(x); });
    case Atan: return each<T>([](T x) { return std::atan(x); });
    case Sinh: return each<T>([](T x) { return std::sinh(x); });
    case Cosh: return each<T>([](T x) { return std::cosh(x); });
    case Asinh: return each<T>([](T x) { return std::asinh(x); });
    case Acosh: return each<T>([](T x) { return std::acosh(x); });
    case Atanh: return each<T>([](T x) { return std::atanh(x); });
    default: return nullptr;
    }
}

template <typename T> UnaryLoop floatLoop(UnaryOp op) {
    switch (op) {
    case Abs: return fast<T>([](T x) { return std::abs(x); });
    case Neg: return fast<T>([](T x) { return -x; });
    case Sign: return fast<T>([](T x) { return x > 0 ? T{1} : (x < 0 ? T{-1} : x); });
    case Square: return fast<T>([](T x) { return x * x; });
    case Reciprocal: return fast<T>([](T x) { return 1 / x; });
    case Sqrt: return fast<T>([](T x) { return std::sqrt(x); });
    case Rsqrt: return fast<T>([](T x) { return 1 / std::sqrt(x); });
    case Ceil: return fast<T>([](T x) { return std::ceil(x); });
    case Floor: return fast<T>([](T x) { return std::floor(x); });
    case Rint: return fast<T>([](T x) { return std::nearbyint(x); });
    case Exp: return fast<T>([](T x) { return math::exp(x); });
    case Expm1: return each<T>([](T x) { return std::expm1(x); });
    case Log: return fast<T>([](T x) { return math::log(x); });
    case Log1p: return fast<T>([](T x) { return math::log1p(x); });
    case Tanh: return fast<T>([](T x) { return math::tanh(x); });
    case Erf: return fast<T>([](T x) { return math::erf(x); });
    case Erfc: return fast<T>([](T x) { return math::erfc(x); });
    case Erfinv: return each<T>([](T x) { return math::erfinv(x); });
    case Ndtri: return each<T>([](T x) { return math::ndtri(x); });
    case Lgamma: return each<T>([](T x) { return math::lgamma(x); });
    case Digamma: return each<T>([](T x) { return math::digamma(x); });
    case Sigmoid: return fast<T>([](T x) { return math::sigmoid(x); });
    case Relu: return fast<T>([](T x) { return math::atLeast(x, T{0}); });
    case Relu6: return fast<T>([](T x) { return math::atMost(math::atLeast(x, T{0}), T{6}); });
    case Elu: return fast<T>([](T x) { return x < 0 ? math::smallExpm1(x) : x; });
    case Selu:
        return fast<T>([](T x) { return x < 0 ? T(math::seluScaledAlpha) * math::smallExpm1(x) : T(math::seluScale) * x; });
    case Softplus: return fast<T>([](T x) { return math::atLeast(x, T{0}) + math::log1p(math::exp(-std::abs(x))); });
    case Softsign: return fast<T>([](T x) { return x / (1 + std::abs(x)); });
    case Conj: return each<T>([](T x) { return x; });
    case IsFinite: return each<T>([](T x) { return std::isfinite(x); });
    case IsInf: return each<T>([](T x) { return std::isinf(x); });
    case IsNan: return each<T>([](T x) { return std::isnan(x); });
    default: return trigonometricLoop<T>(op);
    }
}

UnaryLoop complexLoop(UnaryOp op) {
    using T = Complex128;
    switch (op) {
    case Abs: return each<T>([](T x) { return std::abs(x); });
    case Neg: return each<T>([](T x) { return -x; });
    case Sign: return each<T>([](T x) { return x == 0.0 ? x : x / std::abs(x); });
    case Square: return each<T>([](T x) { return x * x; });
    case Reciprocal: return each<T>([](T x) { return 1.0 / x; });
    case Sqrt: return each<T>([](T x) { return std::sqrt(x); });
    case Rsqrt: return each<T>([](T x) { return 1.0 / std::sqrt(x); });
    case Exp: return each<T>([](T x) { return std::exp(x); });
    case Expm1: return each<T>([](T x) { return std::abs(x) < 1 ? 2.0 * std::exp(x / 2.0) * std::sinh(x / 2.0) : std::exp(x) - 1.0; });
    case Log: return each<T>([](T x) { return std::log(x); });
    case Log1p: return each<T>([](T x) { return std::abs(x) < 0.5 ? 2.0 * std::atanh(x / (2.0 + x)) : std::log(1.0 + x); });
    case Tanh: return each<T>([](T x) { return std::tanh(x); });
    case Sigmoid: return each<T>([](T x) { return 1.0 / (1.0 + std::exp(-x)); });
    case Conj: return each<T>([](T x) { return std::conj(x); });
    default: return trigonometricLoop<T>(op);
    }
}

/// Overflow wraps, so the arithmetic is unsigned.
template <typename T> UnaryLoop integerLoop(UnaryOp op) {
    using Bits = std::make_unsigned_t<T>;
    switch (op) {
    case Abs: return each<T>([](T x) { return x < T{} ? -Bits(x) : Bits(x); });
    case Neg: return each<T>([](T x) { return -Bits(x); });
    case Sign: return each<T>([](T x) { return int{x > T{}} - int{x < T{}}; });
    case Square: return each<T>([](T x) { return Bits(x) * Bits(x); });
    case Relu: return each<T>([](T x) { return math::atLeast(x, T{0}); });
    case Relu6: return each<T>([](T x) { return math::atMost(math::atLeast(x, T{0}), T{6}); });
    case Invert: return each<T>([](T x) { return ~Bits(x); });
    case Rint: case Conj: return each<T>([](T x) { return x; });
    default: return nullptr;
    }
}

UnaryLoop findLoop(UnaryOp op, DataType type) {
    switch (type) {
    case DataType::Float32: return floatLoop<float>(op);
    case DataType::Float64: return floatLoop<double>(op);
    case DataType::Int32: return integerLoop<std::int32_t>(op);
    case DataType::Int64: return integerLoop<std::int64_t>(op);
    case DataType::UInt64: return integerLoop<std::uint64_t>(op);
    case DataType::Complex128: return complexLoop(op);
    case DataType::Bool: return op == LogicalNot ? each<bool>([](bool x) { return !x; }) : nullptr;
    default: return nullptr;
    }
}
// clang-format on

} // namespace

UnaryLoop unaryLoop(UnaryOp op, DataType type) {
    const UnaryLoop loop = findLoop(op, type);
    if (loop == nullptr) {
        failOnType(type);
    }
    return loop;
}

} // namespace jitscope::kernels
