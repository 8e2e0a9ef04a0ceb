#pragma once

#include "engine/graph/geometry/broadcasting.h"
#include "engine/graph/tensors/tensor.h"

#include <cstdint>

/// Arithmetic on whole tensors, with the meaning and the types of the TensorFlow ops of the same names. An operand
/// that is moved in and exclusive is overwritten with the result.
namespace jitscope::kernels {

using geometry::broadcastDims;

// clang-format off
enum class UnaryOp : std::uint8_t {
    Abs, Neg, Sign, Square, Reciprocal, Sqrt, Rsqrt, Ceil, Floor, Rint,
    Exp, Expm1, Log, Log1p, Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh, Tanh, Asinh, Acosh, Atanh,
    Erf, Erfc, Erfinv, Ndtri, Lgamma, Digamma,
    Sigmoid, Relu, Relu6, Elu, Selu, Softplus, Softsign,
    Conj, Invert, LogicalNot,
    // These give bool.
    IsFinite, IsInf, IsNan,
};

enum class BinaryOp : std::uint8_t {
    // Maximum and Minimum give NaN if either operand is. AtLeast and AtMost pass over one in the second.
    Add, Sub, Mul, Div, Maximum, Minimum, AtLeast, AtMost, SquaredDifference, Pow,
    DivNoNan, MulNoNan, FloorDiv, FloorMod, TruncateDiv, TruncateMod, Atan2, Xdivy, Xlogy, Xlog1py,
    BitwiseAnd, BitwiseOr, BitwiseXor, LeftShift, RightShift, LogicalAnd, LogicalOr,
    // The second operand of LeakyRelu is its slope. The gradients take their operands in the order of their ops.
    LeakyRelu, ReluGrad, Relu6Grad, EluGrad, SeluGrad, SoftplusGrad, SoftsignGrad,
    SigmoidGrad, TanhGrad, SqrtGrad, RsqrtGrad, ReciprocalGrad,
    // These give bool.
    Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual,
};
// clang-format on

Tensor unary(UnaryOp op, Tensor x);
/// The operands have one type, and are broadcast against each other.
Tensor binary(BinaryOp op, Tensor a, Tensor b);
/// With a constant of the type of `a`.
Tensor binary(BinaryOp op, Tensor a, double b);
/// All three are broadcast.
Tensor select(const Tensor& condition, const Tensor& whenTrue, const Tensor& whenFalse);

Tensor operator+(Tensor a, Tensor b);
Tensor operator-(Tensor a, Tensor b);
Tensor operator*(Tensor a, Tensor b);
Tensor operator/(Tensor a, Tensor b);

} // namespace jitscope::kernels
