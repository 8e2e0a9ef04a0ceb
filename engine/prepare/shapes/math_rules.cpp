#include "engine/graph/basics/text.h"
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

void binary(Site& site) { site.out().shape = broadcast(site.shape(0), site.shape(1)); }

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
    site.out().shape = site.node.op == ops::Select ? refined(site.shape(1), site.shape(2))
                                                   : broadcast(site.shape(0), broadcast(site.shape(1), site.shape(2)));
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
    site.out().shape = joined(broadcast(part(site.shape(0), 0, -2), part(site.shape(1), 0, -2)),
                              product(site.shape(0), site.shape(1), site.flag("adj_x"), site.flag("adj_y")));
}

void einsum(Site& site) {
    const std::string_view equation = site.node.attr("equation").asString();
    const std::size_t arrow = equation.find("->");
    if (arrow == std::string_view::npos) {
        return;
    }
    std::map<char, Dim> sizes;
    Shape batch = Shape::scalar();
    int input = 0;
    for (const std::string_view labels : split(equation.substr(0, arrow), ',')) {
        const Shape& shape = site.shape(input++);
        const std::size_t dots = std::min(labels.find("..."), labels.size());
        const std::size_t after = std::min(dots + 3, labels.size());
        for (std::size_t i = 0; i < labels.size(); ++i) {
            Dim& size = sizes.try_emplace(labels[i], unknown).first->second;
            size = std::max(size, dimAt(shape, static_cast<Dim>(i) - (i < dots ? 0 : std::ssize(labels))));
        }
        if (dots < labels.size()) {
            const Dim end = shape.rank() - static_cast<Dim>(labels.size() - after);
            batch = broadcast(batch, end < 0 ? Shape() : part(shape, static_cast<Dim>(dots), end));
        }
    }
    Shape result = Shape::scalar();
    for (std::size_t i = arrow + 2; i < equation.size(); i += equation[i] == '.' ? 3 : 1) {
        const Dim size = sizes.try_emplace(equation[i], unknown).first->second;
        result = joined(result, equation[i] == '.' ? batch : Shape::of({size}));
    }
    site.out().shape = result;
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
    table.add("Equal", binaryOnIntegers<compared<std::equal_to<>>>);
    table.add("NotEqual", binaryOnIntegers<compared<std::not_equal_to<>>>);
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
    table.add("Abs Acos Acosh Angle Asin Asinh Atan Atanh BesselI0e BesselI1e Ceil CheckNumerics CheckNumericsV2 "
              "ClipByValue CollectiveReduceV2 ComplexAbs Conj Cos Cosh Cumprod Cumsum CumulativeLogsumexp Digamma Elu "
              "Erf Erfc Erfinv Exp Expm1 Floor Imag Inv Invert IsFinite IsInf IsNan LeakyRelu Lgamma Log Log1p "
              "LogSoftmax Ndtri PopulationCount Real Reciprocal Relu Relu6 Rint Round Rsqrt Selu Sigmoid Sign Sin Sinh "
              "Softmax Softplus Softsign Sqrt Square Tan Tanh Bucketize Cholesky MatrixInverse FFT IFFT FFT2D IFFT2D "
              "FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsPerChannel Dequantize "
              "QuantizeAndDequantizeV2 QuantizeAndDequantizeV4 _UnaryOpsComposition",
              shapedLike<0>);
    table.add("ApproximateEqual Atan2 BitwiseAnd BitwiseOr BitwiseXor Complex Div DivNoNan Igamma Igammac LeftShift "
              "Mod MulNoNan NextAfter Polygamma Pow RealDiv RightShift SquaredDifference TruncateDiv TruncateMod Xdivy "
              "Xlog1py Xlogy Zeta",
              binary);
    table.add("AddN AccumulateNV2 EluGrad InvGrad LeakyReluGrad ReciprocalGrad Relu6Grad ReluGrad RsqrtGrad SeluGrad "
              "SigmoidGrad SoftplusGrad SoftsignGrad SqrtGrad TanhGrad LRNGrad",
              sameAsAll);
    table.add("Mean EuclideanNorm ReduceJoin", reduce);
    table.add("ArgMax ArgMin", argReduce);
    table.add("MatMul _FusedMatMul SparseMatMul", [](Site& site) {
        site.out().shape = product(site.shape(0), site.shape(1), site.flag("transpose_a"), site.flag("transpose_b"));
    });
    table.add("BatchMatMul BatchMatMulV2 BatchMatMulV3", batchProduct);
    table.add("Einsum XlaEinsum", einsum);
}

} // namespace jitscope::shapes
