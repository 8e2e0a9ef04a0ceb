#include "engine/graph/basics/text.h"
#include "engine/kernels/core/cast.h"
#include "engine/kernels/core/elementwise.h"
#include "engine/kernels/core/movement.h"
#include "engine/kernels/families.h"
#include "engine/kernels/math/epilogue.h"
#include "engine/kernels/registry.h"
#include "engine/kernels/state/variants.h"

#include <algorithm>
#include <cmath>

namespace jitscope::kernels {
namespace {

template <typename Op> struct Entry {
    std::string_view name;
    Op op;
    TypeSet types;
};

using namespace types; // NOLINT(google-build-using-namespace): the tables read best with short names.

constexpr std::array unaryOps = std::to_array<Entry<UnaryOp>>({
    {"Abs", UnaryOp::Abs, reals},
    {"Neg", UnaryOp::Neg, numbers},
    {"Sign", UnaryOp::Sign, numbers},
    {"Square", UnaryOp::Square, numbers},
    {"Reciprocal", UnaryOp::Reciprocal, inexact},
    {"Inv", UnaryOp::Reciprocal, inexact},
    {"Sqrt", UnaryOp::Sqrt, inexact},
    {"Rsqrt", UnaryOp::Rsqrt, inexact},
    {"Ceil", UnaryOp::Ceil, floats},
    {"Floor", UnaryOp::Floor, floats},
    {"Rint", UnaryOp::Rint, floats},
    {"Round", UnaryOp::Rint, reals},
    {"Exp", UnaryOp::Exp, inexact},
    {"Expm1", UnaryOp::Expm1, inexact},
    {"Log", UnaryOp::Log, inexact},
    {"Log1p", UnaryOp::Log1p, inexact},
    {"Sin", UnaryOp::Sin, inexact},
    {"Cos", UnaryOp::Cos, inexact},
    {"Tan", UnaryOp::Tan, inexact},
    {"Asin", UnaryOp::Asin, inexact},
    {"Acos", UnaryOp::Acos, inexact},
    {"Atan", UnaryOp::Atan, inexact},
    {"Sinh", UnaryOp::Sinh, inexact},
    {"Cosh", UnaryOp::Cosh, inexact},
    {"Tanh", UnaryOp::Tanh, inexact},
    {"Asinh", UnaryOp::Asinh, inexact},
    {"Acosh", UnaryOp::Acosh, inexact},
    {"Atanh", UnaryOp::Atanh, inexact},
    {"Erf", UnaryOp::Erf, floats},
    {"Erfc", UnaryOp::Erfc, floats},
    {"Erfinv", UnaryOp::Erfinv, floats},
    {"Ndtri", UnaryOp::Ndtri, floats},
    {"Lgamma", UnaryOp::Lgamma, floats},
    {"Digamma", UnaryOp::Digamma, floats},
    {"Sigmoid", UnaryOp::Sigmoid, inexact},
    {"Relu", UnaryOp::Relu, reals},
    {"Relu6", UnaryOp::Relu6, reals},
    {"Elu", UnaryOp::Elu, floats},
    {"Selu", UnaryOp::Selu, floats},
    {"Softplus", UnaryOp::Softplus, floats},
    {"Softsign", UnaryOp::Softsign, floats},
    {"Conj", UnaryOp::Conj, complexes},
    {"Invert", UnaryOp::Invert, integers},
    {"LogicalNot", UnaryOp::LogicalNot, boolean},
    {"IsFinite", UnaryOp::IsFinite, floats},
    {"IsInf", UnaryOp::IsInf, floats},
    {"IsNan", UnaryOp::IsNan, floats},
});

constexpr std::array binaryOps = std::to_array<Entry<BinaryOp>>({
    {"Add", BinaryOp::Add, numbers | string},
    {"AddV2", BinaryOp::Add, numbers},
    {"Sub", BinaryOp::Sub, numbers},
    {"Mul", BinaryOp::Mul, numbers},
    {"Div", BinaryOp::Div, numbers},
    {"RealDiv", BinaryOp::Div, numbers},
    {"Maximum", BinaryOp::Maximum, reals},
    {"Minimum", BinaryOp::Minimum, reals},
    {"SquaredDifference", BinaryOp::SquaredDifference, numbers},
    {"Pow", BinaryOp::Pow, numbers},
    {"DivNoNan", BinaryOp::DivNoNan, inexact},
    {"MulNoNan", BinaryOp::MulNoNan, inexact},
    {"FloorDiv", BinaryOp::FloorDiv, reals},
    {"FloorMod", BinaryOp::FloorMod, reals},
    {"TruncateDiv", BinaryOp::TruncateDiv, reals},
    {"TruncateMod", BinaryOp::TruncateMod, reals},
    {"Mod", BinaryOp::TruncateMod, reals},
    {"Atan2", BinaryOp::Atan2, floats},
    {"Xdivy", BinaryOp::Xdivy, inexact},
    {"Xlogy", BinaryOp::Xlogy, inexact},
    {"Xlog1py", BinaryOp::Xlog1py, inexact},
    {"BitwiseAnd", BinaryOp::BitwiseAnd, integers},
    {"BitwiseOr", BinaryOp::BitwiseOr, integers},
    {"BitwiseXor", BinaryOp::BitwiseXor, integers},
    {"LeftShift", BinaryOp::LeftShift, integers},
    {"RightShift", BinaryOp::RightShift, integers},
    {"LogicalAnd", BinaryOp::LogicalAnd, boolean},
    {"LogicalOr", BinaryOp::LogicalOr, boolean},
    {"ReluGrad", BinaryOp::ReluGrad, reals},
    {"Relu6Grad", BinaryOp::Relu6Grad, reals},
    {"EluGrad", BinaryOp::EluGrad, floats},
    {"SeluGrad", BinaryOp::SeluGrad, floats},
    {"SoftplusGrad", BinaryOp::SoftplusGrad, floats},
    {"SoftsignGrad", BinaryOp::SoftsignGrad, floats},
    {"SigmoidGrad", BinaryOp::SigmoidGrad, inexact},
    {"TanhGrad", BinaryOp::TanhGrad, inexact},
    {"SqrtGrad", BinaryOp::SqrtGrad, inexact},
    {"RsqrtGrad", BinaryOp::RsqrtGrad, inexact},
    {"ReciprocalGrad", BinaryOp::ReciprocalGrad, inexact},
    {"InvGrad", BinaryOp::ReciprocalGrad, inexact},
    {"Equal", BinaryOp::Equal, plain | string},
    {"NotEqual", BinaryOp::NotEqual, plain | string},
    {"Less", BinaryOp::Less, reals},
    {"LessEqual", BinaryOp::LessEqual, reals},
    {"Greater", BinaryOp::Greater, reals},
    {"GreaterEqual", BinaryOp::GreaterEqual, reals},
});

template <typename Op> Op opNamed(std::span<const Entry<Op>> table, const std::string& name) {
    const auto found = std::ranges::find(table, name, &Entry<Op>::name);
    if (found == table.end()) {
        fail("there is no elementwise op ", printable(name));
    }
    return found->op;
}

/// One op, or the chain that Grappler made a _UnaryOpsComposition.
class Unary final : public Kernel {
public:
    explicit Unary(const Node& node) {
        const AttrValue& chain = node.attr("op_names");
        for (const std::string& name : chain ? chain.asList().strings : std::vector{node.op.name()}) {
            m_ops.push_back(opNamed<UnaryOp>(unaryOps, name));
        }
    }

    void compute(Context& context) override {
        Tensor x = context.take(0);
        for (const UnaryOp op : m_ops) {
            x = unary(op, std::move(x));
        }
        context.setOutput(0, std::move(x));
    }

private:
    std::vector<UnaryOp> m_ops;
};

class Binary final : public Kernel {
public:
    explicit Binary(const Node& node)
        : m_op(opNamed<BinaryOp>(binaryOps, node.op.name())),
          m_takesAnyShapes(node.attr("incompatible_shape_error").isFalse()) {}

    void compute(Context& context) override {
        if (m_takesAnyShapes && !geometry::tryBroadcast(context.input(0).dims(), context.input(1).dims())) {
            context.setOutput(0, Tensor::scalar(m_op == BinaryOp::NotEqual));
        } else {
            context.setOutput(0, binary(m_op, context.take(0), context.take(1)));
        }
    }

private:
    BinaryOp m_op;
    bool m_takesAnyShapes;
};

void addN(Context& context) {
    const DataType type = context.input(0).type();
    Tensor sum = widened(context.take(0));
    for (int i = 1; i < context.inputCount(); ++i) {
        requireDims(context.input(i), sum.dims(), "every input");
        sum =
            type == DataType::Variant ? addVariants(sum, context.input(i)) : std::move(sum) + widened(context.take(i));
    }
    context.setOutput(0, cast(std::move(sum), type));
}

int significandBits(DataType type) {
    return type == DataType::Float64 ? 52 : type == DataType::Float32 ? 23 : type == DataType::Float16 ? 10 : 7;
}

/// Clears the bits that a narrower floating type has no room for, so that the cast rounds toward zero.
Tensor withoutLowBits(const Tensor& x, DataType narrower) {
    const DataType bits = x.type() == DataType::Float64 ? DataType::Int64 : DataType::Int32;
    const double mask = -std::ldexp(1.0, significandBits(x.type()) - significandBits(narrower));
    const Tensor cleared = binary(BinaryOp::BitwiseAnd, x.reinterpreted(bits, x.dims()), mask);
    return select(unary(UnaryOp::IsNan, x), x, cleared.reinterpreted(x.type(), x.dims()));
}

void castOp(Context& context) {
    Tensor x = context.take(0);
    const DataType type = context.attr("DstT").asType();
    if (context.attr("Truncate").isTrue() && isFloating(x.type()) && isFloating(type) &&
        byteSize(type) < byteSize(x.type())) {
        x = withoutLowBits(x, type);
    }
    context.setOutput(0, cast(std::move(x), type));
}

/// The condition of the first Select may also be a vector that chooses whole rows.
void selectRows(Context& context) {
    Tensor condition = context.take(0);
    const Tensor& whenTrue = context.input(1);
    requireDims(context.input(2), whenTrue.dims(), "the second choice");
    if (condition.rank() == 1 && whenTrue.rank() > 1) {
        requireDims(condition, {whenTrue.dim(0)}, "the condition");
        condition = condition.reshaped(Dims::filled(whenTrue.rank(), 1).with(0, whenTrue.dim(0)));
    } else if (condition.rank() > 0) {
        requireDims(condition, whenTrue.dims(), "the condition");
    }
    context.setOutput(0, select(condition, whenTrue, context.input(2)));
}

void clipByValue(Context& context) {
    Tensor capped = binary(BinaryOp::AtMost, context.take(0), context.take(2));
    context.setOutput(0, binary(BinaryOp::AtLeast, std::move(capped), context.take(1)));
}

void approximateEqual(Context& context) {
    requireDims(context.input(1), context.input(0).dims(), "y");
    Tensor distance = unary(UnaryOp::Abs, context.take(0) - context.take(1));
    context.setOutput(0, binary(BinaryOp::LessEqual, std::move(distance), context.attr("tolerance").asFloat()));
}

void leakyReluGrad(Context& context) {
    const Tensor& gradient = context.input(0);
    context.setOutput(0, select(binary(BinaryOp::Greater, context.input(1), 0), gradient,
                                binary(BinaryOp::Mul, gradient, context.attr("alpha").asFloat())));
}

DataType realTypeOf(const Tensor& x) { return x.type() == DataType::Complex64 ? DataType::Float32 : DataType::Float64; }

/// 0 for the real part, 1 for the imaginary one.
Tensor partOf(const Tensor& x, int part) {
    return sliceAxis(x.reinterpreted(realTypeOf(x), {x.size(), 2}), 1, part, 1).reshaped(x.dims());
}

void makeComplex(Context& context) {
    const Dims dims = broadcastDims(context.input(0).dims(), context.input(1).dims());
    const Tensor pairs =
        stack(std::array{broadcastTo(context.input(0), dims), broadcastTo(context.input(1), dims)}, -1);
    context.setOutput(0, pairs.reinterpreted(context.attr("Tout").asType(), dims));
}

} // namespace

void registerElementwiseOps(Registry& registry) {
    registry.beginFamily("Elementwise");
    for (const auto& entry : unaryOps) {
        registry.add<Unary>(entry.name, entry.types);
    }
    for (const auto& entry : binaryOps) {
        registry.add<Binary>(entry.name, entry.types);
    }
    registry.add<Unary>("_UnaryOpsComposition", floats);
    registry.add("_MklSwish", {DataType::Float32},
                 [](Context& context) { context.setOutput(0, activate("_MklSwish", context.input(0))); });
    registry.add("_MklFusedMish", {DataType::Float32},
                 [](Context& context) { context.setOutput(0, activate("Mish", context.input(0))); });
    registry.add("AddN", numbers | TypeSet{DataType::Variant}, addN);
    registry.add("Cast", plain, castOp, "SrcT");
    registry.add("Select", all, selectRows);
    registry.add("SelectV2", all, [](Context& context) {
        context.setOutput(0, select(context.input(0), context.input(1), context.input(2)));
    });
    registry.add("ClipByValue", reals, clipByValue);
    registry.add("ApproximateEqual", floats, approximateEqual);
    registry.add("LeakyRelu", floats, [](Context& context) {
        context.setOutput(0, binary(BinaryOp::LeakyRelu, context.take(0), context.attr("alpha").asFloat()));
    });
    registry.add("LeakyReluGrad", floats, leakyReluGrad);
    registry.add("Complex", {DataType::Float32, DataType::Float64}, makeComplex);
    registry.add("Real", complexes, [](Context& context) { context.setOutput(0, partOf(context.input(0), 0)); });
    registry.add("Imag", complexes, [](Context& context) { context.setOutput(0, partOf(context.input(0), 1)); });
    registry.add("Angle", complexes, [](Context& context) {
        context.setOutput(0, binary(BinaryOp::Atan2, partOf(context.input(0), 1), partOf(context.input(0), 0)));
    });
    registry.add("ComplexAbs", complexes,
                 [](Context& context) { context.setOutput(0, partOf(unary(UnaryOp::Abs, context.take(0)), 0)); });
}

} // namespace jitscope::kernels
