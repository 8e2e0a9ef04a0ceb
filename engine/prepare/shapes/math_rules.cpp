#include "engine/graph/geometry/einsum.h"
#include "engine/prepare/shapes/shape_rule.h"

#include <algorithm>
#include <map>

namespace jitscope::shapes {
namespace {

using Arithmetic = Element (*)(std::int64_t, std::int64_t);

Element added(std::int64_t a, std::int64_t b) { return __builtin_add_overflow(a, b, &a) ? Element() : a; }
Element subtracted(std::int64_t a, std::int64_t b) { return __builtin_sub_overflow(a, b, &a) ? Element() : a; }
Element multiplied(std::int64_t a, std::int64_t b) { return __builtin_mul_overflow(a, b, &a) ? Element() : a; }
Element larger(std::int64_t a, std::int64_t b) { return std::max(a, b); }
Element smaller(std::int64_t a, std::int64_t b) { return std::min(a, b); }
Element floorMod(std::int64_t a, std::int64_t b) { return b <= 0 ? Element() : a % b < 0 ? a % b + b : a % b; }
Element floorDiv(std::int64_t a, std::int64_t b) { return b <= 0 ? Element() : a / b - (a % b < 0 ? 1 : 0); }
template <typename Test> Element compared(std::int64_t a, std::int64_t b) { return Test()(a, b) ? 1 : 0; }

/// An input's elements at the output's size, where it needs no broadcasting or has a single one.
std::optional<Elements> spread(const TensorInfo& input, const TensorInfo& output) {
    const auto count = output.shape.elementCount();
    auto elements = elementsOf(input);
    if (!elements || !count || *count > maxElements || (elements->size() != 1 && std::ssize(*elements) != *count)) {
        return std::nullopt;
    }
    return elements->size() == 1 ? Elements(static_cast<std::size_t>(*count), elements->front()) : elements;
}

void binary(Site& site) { site.out().shape = broadcastShapes(site.shape(0), site.shape(1)); }

template <Arithmetic Combine> void binaryOnIntegers(Site& site) {
    binary(site);
    if (!site.in(0).elements || !site.in(1).elements) {
        return;
    }
    auto left = spread(site.in(0), site.out());
    if (const auto right = spread(site.in(1), site.out()); left && right) {
        std::ranges::transform(*left, *right, left->begin(),
                               [](Element a, Element b) { return a && b ? Combine(*a, *b) : std::nullopt; });
        site.out().elements = left;
    }
}

/// With incompatible_shape_error off, shapes that do not fit each other give a scalar.
template <typename Test> void equality(Site& site) {
    binaryOnIntegers<compared<Test>>(site);
    if (!site.node.attr("incompatible_shape_error").isFalse()) {
        return;
    }
    for (Dim axis = -std::min(site.shape(0).rank(), site.shape(1).rank()); axis < 0; ++axis) {
        const Dim low = std::min(dimAt(site.shape(0), axis), dimAt(site.shape(1), axis));
        const Dim high = std::max(dimAt(site.shape(0), axis), dimAt(site.shape(1), axis));
        if (low != high && low != 1 && high != 1) {
            site.out().shape = low == unknown ? Shape() : Shape::scalar();
            return;
        }
    }
}

template <typename Change> void unaryOnIntegers(Site& site, const Change& change) {
    site.out().shape = site.shape(0);
    site.out().elements = site.in(0).elements;
    if (site.out().elements) {
        for (Element& element : *site.out().elements) {
            element = element ? change(*element) : std::nullopt;
        }
    }
}

void select(Site& site) {
    site.out().shape = site.node.op == ops::Select
                           ? refined(site.shape(1), site.shape(2))
                           : broadcastShapes(site.shape(0), broadcastShapes(site.shape(1), site.shape(2)));
    auto chosen = spread(site.in(0), site.out());
    const auto ifTrue = spread(site.in(1), site.out());
    const auto ifFalse = spread(site.in(2), site.out());
    if (chosen && ifTrue && ifFalse) {
        for (std::size_t i = 0; i < chosen->size(); ++i) {
            Element& element = (*chosen)[i];
            element = !element ? element : *element != 0 ? (*ifTrue)[i] : (*ifFalse)[i];
        }
        site.out().elements = chosen;
    }
}

void sameAsAll(Site& site) {
    for (int i = 0; i < site.inputCount(); ++i) {
        site.out().shape = refined(site.out().shape, site.shape(i));
    }
}

void reduce(Site& site) {
    const Shape& shape = site.shape(0);
    const bool keepsDims = site.flag("keep_dims");
    const auto axes = site.values(1);
    if (!axes || !shape.hasRank) {
        site.out().shape = keepsDims ? unknownOfRank(shape.rank()) : Shape();
        return;
    }
    Dims dims;
    for (std::size_t i = 0; i < shape.dims.size(); ++i) {
        if (std::ranges::none_of(*axes, [&](Dim axis) { return axisIn(axis, shape.rank()) == i; })) {
            dims.push_back(shape.dims[i]);
        } else if (keepsDims) {
            dims.push_back(1);
        }
    }
    site.out().shape = Shape::of(dims);
}

template <Arithmetic Combine, std::int64_t Neutral> void reduceIntegers(Site& site) {
    reduce(site);
    if (const auto& elements = site.in(0).elements; elements && site.out().shape.elementCount() == 1) {
        Element result = Neutral;
        for (const Element& element : *elements) {
            result = result && element ? Combine(*result, *element) : std::nullopt;
        }
        site.out().elements = Elements{result};
    }
}

void argReduce(Site& site) {
    reduce(site);
    site.out().shape = refined(site.out().shape, unknownOfRank(site.shape(0).rank() - 1));
}

Shape product(const Shape& left, const Shape& right, bool turnsLeft, bool turnsRight) {
    return Shape::of({dimAt(left, turnsLeft ? -1 : -2), dimAt(right, turnsRight ? -2 : -1)});
}

void batchProduct(Site& site) {
    site.out().shape = joined(broadcastShapes(part(site.shape(0), 0, -2), part(site.shape(1), 0, -2)),
                              product(site.shape(0), site.shape(1), site.flag("adj_x"), site.flag("adj_y")));
}

void einsum(Site& site) {
    const auto written = geometry::Equation::parse(site.node.attr("equation").asString(), site.inputs.size());
    std::vector<int> ranks;
    for (int i = 0; i < site.inputCount(); ++i) {
        if (!site.shape(i).hasRank && geometry::hasEllipsis(written.operands[i])) {
            return;
        }
        ranks.push_back(site.shape(i).hasRank ? site.shape(i).rank() : static_cast<int>(written.operands[i].size()));
    }
    const auto [operands, output] = written.spelledOut(ranks);
    Dims dims;
    for (const char label : output) {
        const bool stretches = geometry::isBroadcastLabel(label);
        Dim size = stretches ? 1 : unknown;
        for (int i = 0; i < site.inputCount(); ++i) {
            for (std::size_t axis = 0; axis < operands[i].size(); ++axis) {
                if (const Dim own = dimAt(site.shape(i), static_cast<Dim>(axis)); operands[i][axis] == label) {
                    size = stretches ? geometry::broadcastSize(size, own).value_or(unknown) : std::max(size, own);
                }
            }
        }
        dims.push_back(size);
    }
    site.out().shape = Shape::of(dims);
}

/// The last axes get the lengths of the transform. A spectrum keeps half of the very last.
template <int Axes, bool GivesSpectrum> void realTransform(Site& site) {
    Shape lengths = withRank(site.asShape(1), Axes);
    if (Dim& last = lengths.dims.back(); GivesSpectrum && last > 0) {
        last = last / 2 + 1;
    }
    site.out().shape = joined(part(site.shape(0), 0, -Axes), lengths);
}

void addIntegerRules(RuleTable& table) {
    constexpr std::int64_t lowest = std::numeric_limits<std::int64_t>::min();
    constexpr std::int64_t highest = std::numeric_limits<std::int64_t>::max();
    table.add("Add AddV2", binaryOnIntegers<added>);
    table.add("Sub", binaryOnIntegers<subtracted>);
    table.add("Mul", binaryOnIntegers<multiplied>);
    table.add("FloorDiv", binaryOnIntegers<floorDiv>);
    table.add("FloorMod", binaryOnIntegers<floorMod>);
    table.add("Maximum LogicalOr", binaryOnIntegers<larger>);
    table.add("Minimum LogicalAnd", binaryOnIntegers<smaller>);
    table.add("Equal", equality<std::equal_to<>>);
    table.add("NotEqual", equality<std::not_equal_to<>>);
    table.add("Less", binaryOnIntegers<compared<std::less<>>>);
    table.add("LessEqual", binaryOnIntegers<compared<std::less_equal<>>>);
    table.add("Greater", binaryOnIntegers<compared<std::greater<>>>);
    table.add("GreaterEqual", binaryOnIntegers<compared<std::greater_equal<>>>);
    table.add("Sum", reduceIntegers<added, 0>);
    table.add("Prod", reduceIntegers<multiplied, 1>);
    table.add("Max", reduceIntegers<larger, lowest>);
    table.add("Min", reduceIntegers<smaller, highest>);
    table.add("Any", reduceIntegers<larger, 0>);
    table.add("All", reduceIntegers<smaller, 1>);
    table.add("Select SelectV2", select);
    table.add("Neg", [](Site& site) { unaryOnIntegers(site, [](Dim value) { return subtracted(0, value); }); });
    table.add("LogicalNot", [](Site& site) { unaryOnIntegers(site, [](Dim value) { return subtracted(1, value); }); });
    table.add("Cast", [](Site& site) {
        const bool toBool = site.out().type == DataType::Bool;
        unaryOnIntegers(site, [&](Dim value) { return Element(toBool && value != 0 ? 1 : value); });
    });
}

} // namespace

void addMathRules(RuleTable& table) {
    addIntegerRules(table);
    table.add("Abs Acos Acosh Angle Asin Asinh Atan Atanh Ceil CheckNumerics CheckNumericsV2 "
              "ClipByValue CollectiveReduceV2 ComplexAbs Conj Cos Cosh Cumprod Cumsum CumulativeLogsumexp Digamma Elu "
              "Erf Erfc Erfinv Exp Expm1 Floor Imag Inv Invert IsFinite IsInf IsNan LeakyRelu Lgamma Log Log1p "
              "LogSoftmax Ndtri PopulationCount Real Reciprocal Relu Relu6 Rint Round Rsqrt Selu Sigmoid Sign Sin Sinh "
              "Softmax Softplus Softsign Sqrt Square Tan Tanh Bucketize Cholesky MatrixInverse "
              "FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsPerChannel Dequantize "
              "QuantizeAndDequantizeV2 QuantizeAndDequantizeV4 _UnaryOpsComposition _MklSwish _MklFusedMish "
              "_MklLayerNorm _MklFusedInstanceNorm",
              shapedLike<0>);
    table.add("BesselI0 BesselI0e BesselI1 BesselI1e BesselJ0 BesselJ1 BesselK0 BesselK0e BesselK1 BesselK1e BesselY0 "
              "BesselY1",
              shapedLike<0>);
    table.add("IgammaGradA RandomGammaGrad", binary);
    table.add("Betainc", [](Site& site) {
        site.out().shape = broadcastShapes(site.shape(0), broadcastShapes(site.shape(1), site.shape(2)));
    });
    table.add("ApproximateEqual Atan2 BitwiseAnd BitwiseOr BitwiseXor Complex Div DivNoNan Igamma Igammac LeftShift "
              "Mod MulNoNan NextAfter Polygamma Pow RealDiv RightShift SquaredDifference TruncateDiv TruncateMod Xdivy "
              "Xlog1py Xlogy Zeta",
              binary);
    table.add(
        "AddN AccumulateNV2 Cross EluGrad InvGrad LeakyReluGrad ReciprocalGrad Relu6Grad ReluGrad RsqrtGrad SeluGrad "
        "SigmoidGrad SoftplusGrad SoftsignGrad SqrtGrad TanhGrad LRNGrad",
        sameAsAll);
    table.add("Mean EuclideanNorm ReduceJoin", reduce);
    table.add("ArgMax ArgMin", argReduce);
    table.add("MatMul _FusedMatMul SparseMatMul", [](Site& site) {
        site.out().shape = product(site.shape(0), site.shape(1), site.flag("transpose_a"), site.flag("transpose_b"));
    });
    table.add("BatchMatMul BatchMatMulV2 _MklFusedBatchMatMulV2 BatchMatMulV3", batchProduct);
    table.add("Einsum XlaEinsum", einsum);
    table.add("FFT IFFT FFT2D IFFT2D FFT3D IFFT3D", shapedLike<0>);
    table.add("RFFT", realTransform<1, true>);
    table.add("RFFT2D", realTransform<2, true>);
    table.add("RFFT3D", realTransform<3, true>);
    table.add("IRFFT", realTransform<1, false>);
    table.add("IRFFT2D", realTransform<2, false>);
    table.add("IRFFT3D", realTransform<3, false>);
}

} // namespace jitscope::shapes
