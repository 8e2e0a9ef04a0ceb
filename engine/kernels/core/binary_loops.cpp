#include "engine/kernels/core/dispatch.h"
#include "engine/kernels/core/loops.h"
#include "engine/kernels/core/vector_math.h"
#include "engine/kernels/core/vectorize.h"

namespace jitscope::kernels {
namespace {

using enum BinaryOp;

template <typename T, typename Function>
using ResultOf = std::conditional_t<std::is_same_v<std::invoke_result_t<Function, T, T>, bool>, bool, T>;

template <typename T, typename Function> BinaryLoop each(Function /*function*/) {
    return [](void* out, const void* a, const void* b, std::int64_t count) {
        using Result = ResultOf<T, Function>;
        for (std::int64_t i = 0; i < count; ++i) {
            static_cast<Result*>(out)[i] =
                static_cast<Result>(Function{}(static_cast<const T*>(a)[i], static_cast<const T*>(b)[i]));
        }
    };
}

/// As each(), but float32 is vectorised.
template <typename T, typename Function> BinaryLoop fast(Function function) {
    if constexpr (std::is_same_v<T, float>) {
        return [](void* out, const void* a, const void* b, std::int64_t count) {
            vectorized([to = static_cast<ResultOf<T, Function>*>(out), left = static_cast<const float*>(a),
                        right = static_cast<const float*>(b), count] {
#pragma omp simd
                for (std::int64_t i = 0; i < count; ++i) {
                    to[i] = Function{}(left[i], right[i]);
                }
            });
        };
    } else {
        return each<T>(function);
    }
}

template <typename T> T conjugate(T x) {
    if constexpr (isComplexType<T>) {
        return std::conj(x);
    } else {
        return x;
    }
}

/// Turns the remainder of a truncating division into that of a flooring one.
template <typename T> T withSignOf(T remainder, T divisor) {
    return remainder != 0 && (remainder < T{}) != (divisor < T{}) ? remainder + divisor : remainder;
}

/// Dividing the lowest integer by -1 would trap.
template <typename T> bool isMinusOne(T divisor) {
    require(divisor != 0, "Integer division by zero");
    return std::is_signed_v<T> && divisor == T(-1);
}
template <typename T> T quotientOf(T a, T b) { return isMinusOne(b) ? T(-std::make_unsigned_t<T>(a)) : a / b; }
template <typename T> T remainderOf(T a, T b) { return isMinusOne(b) ? 0 : a % b; }

template <typename T> T integerPower(T base, T exponent) {
    require(exponent >= T{}, "Integers to negative integer powers are not allowed");
    std::make_unsigned_t<T> power = 1;
    for (auto square = static_cast<decltype(power)>(base); exponent != 0; exponent /= 2, square *= square) {
        power *= exponent % 2 != 0 ? square : 1;
    }
    return static_cast<T>(power);
}

// clang-format off
template <typename T> BinaryLoop equalityLoop(BinaryOp op) {
    switch (op) {
    case Equal: return fast<T>([](const T& a, const T& b) { return a == b; });
    case NotEqual: return fast<T>([](const T& a, const T& b) { return a != b; });
    default: return nullptr;
    }
}

template <typename T> BinaryLoop orderLoop(BinaryOp op) {
    switch (op) {
    case Less: return fast<T>([](T a, T b) { return a < b; });
    case LessEqual: return fast<T>([](T a, T b) { return a <= b; });
    case Greater: return fast<T>([](T a, T b) { return a > b; });
    case GreaterEqual: return fast<T>([](T a, T b) { return a >= b; });
    case Maximum: return fast<T>([](T a, T b) { return std::isnan(b) ? b : math::atLeast(a, b); });
    case Minimum: return fast<T>([](T a, T b) { return std::isnan(b) ? b : math::atMost(a, b); });
    case AtLeast: return fast<T>([](T a, T b) { return math::atLeast(a, b); });
    case AtMost: return fast<T>([](T a, T b) { return math::atMost(a, b); });
    case ReluGrad: return fast<T>([](T gradient, T x) { return gradient * (x > 0 ? T{1} : T{0}); });
    case Relu6Grad: return fast<T>([](T gradient, T x) { return gradient * (x > 0 && x < 6 ? T{1} : T{0}); });
    default: return equalityLoop<T>(op);
    }
}

/// What floats and complex numbers have in common.
template <typename T> BinaryLoop fieldLoop(BinaryOp op) {
    switch (op) {
    case Add: return fast<T>([](T a, T b) { return a + b; });
    case Sub: return fast<T>([](T a, T b) { return a - b; });
    case Mul: return fast<T>([](T a, T b) { return a * b; });
    case Div: return fast<T>([](T a, T b) { return a / b; });
    case SquaredDifference: return fast<T>([](T a, T b) { return conjugate(a - b) * (a - b); });
    case Pow: return each<T>([](T a, T b) { return b == T{} ? T{1} : std::pow(a, b); });
    case DivNoNan: return fast<T>([](T a, T b) { return b == T{} ? T{} : a / b; });
    case MulNoNan: return each<T>([](T a, T b) { return b == T{} ? T{} : a * b; });
    case Xdivy: return each<T>([](T a, T b) { return a == T{} ? a : a / b; });
    case Xlogy: return each<T>([](T a, T b) { return a == T{} ? a : a * std::log(b); });
    case SigmoidGrad: return fast<T>([](T y, T gradient) { return gradient * y * (T{1} - y); });
    case TanhGrad: return fast<T>([](T y, T gradient) { return gradient * (T{1} - y * y); });
    case SqrtGrad: return each<T>([](T y, T gradient) { return gradient == T{} ? T{} : T{0.5} * gradient / conjugate(y); });
    case RsqrtGrad: return each<T>([](T y, T gradient) { return gradient == T{} ? T{} : T{-0.5} * gradient * conjugate(y * y * y); });
    case ReciprocalGrad: return each<T>([](T y, T gradient) { return gradient == T{} ? T{} : -gradient * conjugate(y * y); });
    default: break;
    }
    if constexpr (isComplexType<T>) {
        return op == Xlog1py ? each<T>([](T a, T b) { return a == T{} ? a : a * std::log(1.0 + b); }) : equalityLoop<T>(op);
    } else {
        return orderLoop<T>(op);
    }
}

template <typename T> BinaryLoop floatLoop(BinaryOp op) {
    switch (op) {
    case FloorDiv: return each<T>([](T a, T b) { return std::floor(a / b); });
    case FloorMod: return each<T>([](T a, T b) { return withSignOf(std::fmod(a, b), b); });
    case TruncateDiv: return each<T>([](T a, T b) { return std::trunc(a / b); });
    case TruncateMod: return each<T>([](T a, T b) { return std::fmod(a, b); });
    case Atan2: return each<T>([](T a, T b) { return std::atan2(a, b); });
    case Xlog1py: return each<T>([](T a, T b) { return a == 0 ? a : a * std::log1p(b); });
    case LeakyRelu: return fast<T>([](T x, T slope) { return x > 0 ? x : x * slope; });
    case EluGrad: return fast<T>([](T gradient, T y) { return gradient * (y < 0 ? y + 1 : T{1}); });
    case SeluGrad:
        return each<T>([](T gradient, T y) { return gradient * (y < 0 ? y + T(math::seluScaledAlpha) : T(math::seluScale)); });
    case SoftplusGrad: return each<T>([](T gradient, T x) { return gradient * math::sigmoid(x); });
    case SoftsignGrad: return each<T>([](T gradient, T x) { return gradient / ((1 + std::abs(x)) * (1 + std::abs(x))); });
    default: return fieldLoop<T>(op);
    }
}

/// Overflow wraps, so the arithmetic is unsigned. The caller keeps shifts within the width.
template <typename T> BinaryLoop integerLoop(BinaryOp op) {
    using Bits = std::make_unsigned_t<T>;
    switch (op) {
    case Add: return each<T>([](Bits a, Bits b) { return a + b; });
    case Sub: return each<T>([](Bits a, Bits b) { return a - b; });
    case Mul: return each<T>([](Bits a, Bits b) { return a * b; });
    case SquaredDifference: return each<T>([](Bits a, Bits b) { return (a - b) * (a - b); });
    case Div: case TruncateDiv: return each<T>([](T a, T b) { return quotientOf(a, b); });
    case TruncateMod: return each<T>([](T a, T b) { return remainderOf(a, b); });
    case FloorMod: return each<T>([](T a, T b) { return withSignOf(remainderOf(a, b), b); });
    case FloorDiv:
        return each<T>([](T a, T b) { return quotientOf(a, b) - T{remainderOf(a, b) != 0 && (a < T{}) != (b < T{})}; });
    case Pow: return each<T>([](T a, T b) { return integerPower(a, b); });
    case BitwiseAnd: return each<T>([](Bits a, Bits b) { return a & b; });
    case BitwiseOr: return each<T>([](Bits a, Bits b) { return a | b; });
    case BitwiseXor: return each<T>([](Bits a, Bits b) { return a ^ b; });
    case LeftShift: return each<T>([](Bits a, Bits b) { return a << b; });
    case RightShift: return each<T>([](T a, T b) { return a >> b; });
    default: return orderLoop<T>(op);
    }
}

BinaryLoop boolLoop(BinaryOp op) {
    switch (op) {
    case LogicalAnd: return each<std::uint8_t>([](std::uint8_t a, std::uint8_t b) { return a & b; });
    case LogicalOr: return each<std::uint8_t>([](std::uint8_t a, std::uint8_t b) { return a | b; });
    default: return equalityLoop<bool>(op);
    }
}

BinaryLoop findLoop(BinaryOp op, DataType type) {
    switch (type) {
    case DataType::Float32: return floatLoop<float>(op);
    case DataType::Float64: return floatLoop<double>(op);
    case DataType::Int32: return integerLoop<std::int32_t>(op);
    case DataType::Int64: return integerLoop<std::int64_t>(op);
    case DataType::UInt64: return integerLoop<std::uint64_t>(op);
    case DataType::Complex128: return fieldLoop<Complex128>(op);
    case DataType::Bool: return boolLoop(op);
    case DataType::String:
        return op == Add ? each<std::string>([](const std::string& a, const std::string& b) { return a + b; })
                         : equalityLoop<std::string>(op);
    default: return nullptr;
    }
}
// clang-format on

} // namespace

BinaryLoop binaryLoop(BinaryOp op, DataType type) {
    const BinaryLoop loop = findLoop(op, type);
    if (loop == nullptr) {
        failOnType(type);
    }
    return loop;
}

} // namespace jitscope::kernels
