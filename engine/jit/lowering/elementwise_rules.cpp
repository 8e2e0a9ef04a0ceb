#include "engine/jit/lowering/rule.h"
#include "engine/kernels/core/vector_math.h"

#include <cmath>

namespace jitscope::jit {
namespace {

using enum Opcode;

template <Opcode Operation> void unary(Lowering& at) { at.give(at.apply(Operation, at.in(0))); }
template <Opcode Operation> void binary(Lowering& at) { at.give(at.apply(Operation, at.in(0), at.in(1))); }
template <Opcode Operation> void swapped(Lowering& at) { at.give(at.apply(Operation, at.in(1), at.in(0))); }

Operand square(const Lowering& at, const Operand& x) { return at.apply(Multiply, x, x); }
Operand zeroUnless(const Lowering& at, const Operand& condition, const Operand& x) {
    return at.select(condition, x, at.like(x, 0));
}

/// The two inputs of a gradient op, which does not broadcast.
std::pair<Operand, Operand> sameSized(const Lowering& at) {
    expect(at.in(0).dims == at.in(1).dims);
    return {at.in(0), at.in(1)};
}

void power(Lowering& at) {
    constexpr int highest = 8;
    const double exponent = at.ir.module().uniformNumber(at.in(1)).value_or(0);
    expect(exponent == std::trunc(exponent) && exponent != 0 && std::abs(exponent) <= highest);
    Operand result = at.in(0).broadcastTo(at.expectedDims());
    for (int i = 1; i < std::abs(exponent); ++i) {
        result = at.apply(Multiply, result, at.in(0));
    }
    at.give(exponent > 0 ? result : at.apply(Divide, 1, result));
}

void sum(Lowering& at) {
    Operand total = at.in(0);
    for (int i = 1; i < at.inputCount(); ++i) {
        expect(at.in(i).dims == total.dims);
        total = at.apply(Add, total, at.in(i));
    }
    at.give(total);
}

void addBias(Lowering& at) {
    const Operand& x = at.in(0);
    const int axis = geometry::DataFormat(at.node).channelAxis(x.rank());
    expect(x.rank() >= 2 && at.in(1).dims == Dims{x.dims[axis]});
    at.give(at.apply(Add, x, at.trailed(at.in(1), x.rank() - 1 - axis)));
}

/// The older op takes a scalar, a choice of rows, or a condition of the full size.
void selectRows(Lowering& at) {
    const Operand& condition = at.in(0);
    const Dims& dims = at.in(1).dims;
    expect(at.in(2).dims == dims &&
           (condition.dims == dims || (condition.rank() <= 1 && condition.dims == dims.slice(0, condition.rank()))));
    at.give(at.select(at.trailed(condition, dims.rank() - condition.rank()), at.in(1), at.in(2)));
}

void clip(Lowering& at) {
    for (const int bound : {1, 2}) {
        expect(at.in(bound).rank() == 0 || at.in(bound).dims == at.in(0).dims);
    }
    // A bound of NaN clips nothing.
    const Operand capped = at.select(at.apply(Less, at.in(2), at.in(0)), at.in(2), at.in(0));
    at.give(at.select(at.apply(Less, capped, at.in(1)), at.in(1), capped));
}

void exponentialUnit(Lowering& at, double scale, double negativeScale) {
    const Operand& x = at.in(0);
    at.give(at.select(at.apply(Less, x, 0), at.apply(Multiply, at.apply(Expm1, x), negativeScale),
                      at.apply(Multiply, x, scale)));
}

void leak(Lowering& at, const Operand& features, const Operand& values) {
    at.give(at.select(at.apply(Less, 0, features), values, at.apply(Multiply, values, at.attr("alpha").asFloat())));
}

void addActivationRules(RuleTable& rules) {
    rules.add("Relu", [](Lowering& at) { at.give(at.apply(Maximum, at.in(0), 0)); });
    rules.add("Relu6", [](Lowering& at) { at.give(at.apply(Minimum, at.apply(Maximum, at.in(0), 0), 6)); });
    rules.add("LeakyRelu", [](Lowering& at) { leak(at, at.in(0), at.in(0)); });
    rules.add("Elu", [](Lowering& at) { exponentialUnit(at, 1, 1); });
    rules.add("Selu",
              [](Lowering& at) { exponentialUnit(at, kernels::math::seluScale, kernels::math::seluScaledAlpha); });
    rules.add("Sigmoid", [](Lowering& at) {
        at.give(at.apply(Divide, 1, at.apply(Add, at.apply(Exp, at.apply(Negate, at.in(0))), 1)));
    });
    rules.add("Softplus", [](Lowering& at) {
        const Operand decay = at.apply(Exp, at.apply(Negate, at.apply(Abs, at.in(0))));
        at.give(at.apply(Add, at.apply(Maximum, at.in(0), 0), at.apply(Log1p, decay)));
    });
    rules.add("Softsign",
              [](Lowering& at) { at.give(at.apply(Divide, at.in(0), at.apply(Add, at.apply(Abs, at.in(0)), 1))); });
}

void addGradientRules(RuleTable& rules) {
    rules.add("ReluGrad", [](Lowering& at) {
        const auto [gradient, x] = sameSized(at);
        at.give(at.apply(Multiply, gradient, at.ir.convert(at.apply(Less, 0, x), at.ir.typeOf(x))));
    });
    rules.add("Relu6Grad", [](Lowering& at) {
        const auto [gradient, x] = sameSized(at);
        const Operand isInside = at.apply(And, at.apply(Less, 0, x), at.apply(Less, x, 6));
        at.give(at.apply(Multiply, gradient, at.ir.convert(isInside, at.ir.typeOf(x))));
    });
    rules.add("LeakyReluGrad", [](Lowering& at) { leak(at, sameSized(at).second, at.in(0)); });
    rules.add("SigmoidGrad", [](Lowering& at) {
        const auto [y, gradient] = sameSized(at);
        at.give(at.apply(Multiply, at.apply(Multiply, gradient, y), at.apply(Subtract, 1, y)));
    });
    rules.add("TanhGrad", [](Lowering& at) {
        const auto [y, gradient] = sameSized(at);
        at.give(at.apply(Multiply, gradient, at.apply(Subtract, 1, square(at, y))));
    });
    rules.add("SqrtGrad", [](Lowering& at) {
        const auto [y, gradient] = sameSized(at);
        at.give(
            zeroUnless(at, at.apply(NotEqual, gradient, 0), at.apply(Divide, at.apply(Multiply, gradient, 0.5), y)));
    });
    rules.add("RsqrtGrad", [](Lowering& at) {
        const auto [y, gradient] = sameSized(at);
        at.give(
            zeroUnless(at, at.apply(NotEqual, gradient, 0),
                       at.apply(Multiply, at.apply(Multiply, at.apply(Multiply, gradient, y), -0.5), square(at, y))));
    });
}

void addComparisonRules(RuleTable& rules) {
    rules.add("Equal", binary<Equal>);
    rules.add("NotEqual", binary<NotEqual>);
    rules.add("Less", binary<Less>);
    rules.add("LessEqual", binary<LessEqual>);
    rules.add("Greater", swapped<Less>);
    rules.add("GreaterEqual", swapped<LessEqual>);
    rules.add("LogicalAnd BitwiseAnd", binary<And>);
    rules.add("LogicalOr BitwiseOr", binary<Or>);
    rules.add("BitwiseXor", binary<Xor>);
    rules.add("LogicalNot", [](Lowering& at) { at.give(at.apply(Xor, at.in(0), 1)); });
    rules.add("IsNan", [](Lowering& at) { at.give(at.apply(NotEqual, at.in(0), at.in(0))); });
    rules.add("IsInf", [](Lowering& at) { at.give(at.apply(Equal, at.apply(Abs, at.in(0)), HUGE_VAL)); });
    rules.add("IsFinite", [](Lowering& at) { at.give(at.apply(Less, at.apply(Abs, at.in(0)), HUGE_VAL)); });
    rules.add("Select", selectRows);
    rules.add("SelectV2", [](Lowering& at) { at.give(at.select(at.in(0), at.in(1), at.in(2))); });
}

} // namespace

void addElementwiseRules(RuleTable& rules) {
    addActivationRules(rules);
    addGradientRules(rules);
    addComparisonRules(rules);
    rules.add("Abs", unary<Abs>);
    rules.add("Neg", unary<Negate>);
    rules.add("Floor", unary<Floor>);
    rules.add("Ceil", unary<Ceil>);
    rules.add("Round Rint", unary<Round>);
    rules.add("Sqrt", unary<Sqrt>);
    rules.add("Exp", unary<Exp>);
    rules.add("Expm1", unary<Expm1>);
    rules.add("Log", unary<Log>);
    rules.add("Log1p", unary<Log1p>);
    rules.add("Tanh", unary<Tanh>);
    rules.add("Erf", unary<Erf>);
    rules.add("Erfc", unary<Erfc>);
    rules.add("Add AddV2", binary<Add>);
    rules.add("Sub", binary<Subtract>);
    rules.add("Mul", binary<Multiply>);
    rules.add("Div RealDiv", binary<Divide>);
    rules.add("Maximum", binary<Maximum>);
    rules.add("Minimum", binary<Minimum>);
    rules.add("Pow", power);
    rules.add("AddN", sum);
    rules.add("BiasAdd BiasAddV1", addBias);
    rules.add("ClipByValue", clip);
    rules.add("Square", [](Lowering& at) { at.give(square(at, at.in(0))); });
    rules.add("SquaredDifference", [](Lowering& at) { at.give(square(at, at.apply(Subtract, at.in(0), at.in(1)))); });
    rules.add("Reciprocal Inv", [](Lowering& at) { at.give(at.apply(Divide, 1, at.in(0))); });
    rules.add("Rsqrt", [](Lowering& at) { at.give(at.apply(Divide, 1, at.apply(Sqrt, at.in(0)))); });
    rules.add("DivNoNan", [](Lowering& at) {
        at.give(zeroUnless(at, at.apply(NotEqual, at.in(1), 0), at.apply(Divide, at.in(0), at.in(1))));
    });
    rules.add("MulNoNan", [](Lowering& at) {
        at.give(zeroUnless(at, at.apply(NotEqual, at.in(1), 0), at.apply(Multiply, at.in(0), at.in(1))));
    });
    rules.add("Cast", [](Lowering& at) {
        expect(!at.attr("Truncate").isTrue());
        at.give(at.ir.convert(at.in(0), at.attr("DstT").asType()));
    });
}

} // namespace jitscope::jit
