// Ops whose inputs must fit each other. XLA compares upper bounds where plain TensorFlow compares sizes.

#include "engine/explain/rehearsal/rules/rules.h"
#include "engine/explain/rehearsal/static_rules.h"
#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/geometry/einsum.h"

#include <algorithm>

namespace jitscope::rehearsal {
namespace {

/// The axes from `first` up to `end`, which may count from the end.
Cells part(const Value& value, std::int64_t first, std::int64_t end) {
    const auto place = [&](std::int64_t axis) {
        return std::clamp<std::int64_t>(axis < 0 ? axis + value.rank() : axis, 0, value.rank());
    };
    return {value.dims.begin() + place(first), value.dims.begin() + std::max(place(first), place(end))};
}
Cells from(const Value& value, std::int64_t first) { return part(value, first, value.rank()); }

Cells joined(Cells front, const Cells& back) {
    front.insert(front.end(), back.begin(), back.end());
    return front;
}

Value tensorOf(Cells dims) { return {.hasRank = true, .dims = std::move(dims)}; }

/// Where one side is a stand-in and the other is not, the tensors can fit only at the other's size.
Cell either(const Cell& a, const Cell& b) {
    if (a.isStatic() && b.isStatic() && !a.gap != !b.gap) {
        return (a.gap ? b : a).restingOn({.source = std::max(a.source, b.source)});
    }
    return a.restingOn(b);
}

void likeFirst(Step& step) { step.out().setDims(step.in(0).dims); }
void binary(Step& step) {
    const bool isFirstLower = step.in(0).rank() < step.in(1).rank();
    const Value& lower = step.in(isFirstLower ? 0 : 1);
    const Value& higher = step.in(isFirstLower ? 1 : 0);
    for (int axis = -lower.rank(); axis < 0 && lower.rank() < higher.rank(); ++axis) {
        const Cell size = lower.dim(axis);
        if (size.isBounded() && !size.gap && size.high == 1 && higher.dim(axis).isStatic() &&
            higher.dim(axis).high != 1) {
            step.require(false, size.restingOn(higher.dim(axis)), [&] {
                return step.misfit(
                    concat("cannot broadcast the shapes ", lower.shapeText(), " and ", higher.shapeText(), '.'));
            });
        }
    }
    step.out().setDims(broadcast(step, step.in(0), step.in(1)));
}

void ternary(Step& step) {
    step.out().setDims(broadcast(step, step.in(0), tensorOf(broadcast(step, step.in(1), step.in(2), false)), false));
}
void alike(Step& step) { step.out().setDims(matched(step, step.in(0).dims, step.in(1).dims, "inputs")); }

void select(Step& step) {
    Cells dims = matched(step, step.in(1).dims, step.in(2).dims, "values");
    const Cells& condition = step.in(0).dims;
    const std::size_t shared = std::min(condition.size(), dims.size());
    const Cells leading = matched(step, condition, std::span(dims).first(shared), "a condition and values");
    std::ranges::copy(std::span(leading).first(shared), dims.begin());
    step.out().setDims(std::move(dims));
}

void pack(Step& step) {
    Cells dims = step.in(0).dims;
    for (int i = 1; i < step.inputCount(); ++i) {
        dims = matched(step, dims, step.in(i).dims, "parts");
    }
    const Cell given = Cell::exactly(static_cast<double>(step.node.attr("axis").asInt()));
    dims.insert(dims.begin() + std::max(axisOf(given, static_cast<int>(dims.size()) + 1), 0),
                Cell::exactly(step.inputCount()));
    step.out().setDims(std::move(dims));
}

void concatenate(Step& step, int first, int axisInput) {
    const Cell given = step.in(axisInput).scalar();
    const int axis = axisOf(given, step.in(first).rank());
    if (axis < 0 || given.gap) {
        inferSizes(step);
        return;
    }
    Cells dims = step.in(first).dims;
    for (int i = first + 1; i < first + step.inputCount() - 1; ++i) {
        const Cells& other = step.in(i).dims;
        for (std::size_t each = 0; each < dims.size(); ++each) {
            const Cell size = step.in(i).dim(static_cast<int>(each));
            const auto objection = [&] {
                return step.misfit(concat("joins parts of the shapes ", step.in(first).shapeText(), " and ",
                                          toString(other), " along axis ", axis, '.'));
            };
            if (each == static_cast<std::size_t>(axis)) {
                dims[each] = dims[each].restingOn(size).with(dims[each].high + size.high);
            } else {
                step.requireEqual(dims[each], size, objection);
                dims[each] = either(dims[each], size);
            }
        }
    }
    step.out().setDims(std::move(dims));
}

void multiply(Step& step, bool turnsLeft, bool turnsRight) {
    const Value& left = step.in(0);
    const Value& right = step.in(1);
    step.requireEqual(left.dim(turnsLeft ? -2 : -1), right.dim(turnsRight ? -1 : -2), [&] {
        return step.misfit(concat("multiplies the shapes ", left.shapeText(), " and ", right.shapeText(), '.'));
    });
    step.out().setDims(joined(broadcast(step, tensorOf(part(left, 0, -2)), tensorOf(part(right, 0, -2))),
                              {left.dim(turnsLeft ? -1 : -2), right.dim(turnsRight ? -2 : -1)}));
}

void einsum(Step& step) {
    std::vector<int> ranks;
    std::ranges::transform(step.inputs, std::back_inserter(ranks), &Value::rank);
    try {
        const auto [operands, output] =
            geometry::Equation::parse(step.node.attr("equation").asString(), step.inputs.size()).spelledOut(ranks);
        std::map<char, Cell> sizes;
        for (int i = 0; i < step.inputCount(); ++i) {
            for (int axis = 0; const char label : operands[static_cast<std::size_t>(i)]) {
                const Cell size = step.in(i).dim(axis++);
                if (const auto [known, isNew] = sizes.emplace(label, size); !isNew) {
                    const Cells a{known->second};
                    const Cells b{size};
                    known->second = geometry::isBroadcastLabel(label) && (a[0].high == 1 || b[0].high == 1)
                                        ? broadcast(step, tensorOf(a), tensorOf(b)).front()
                                        : matched(step, a, b, "operands").front();
                }
            }
        }
        Cells dims;
        std::ranges::transform(output, std::back_inserter(dims), [&](char label) { return sizes[label]; });
        step.out().setDims(std::move(dims));
    } catch (const Error&) {
        inferSizes(step);
    }
}

void addBias(Step& step) {
    Cells dims = step.in(0).dims;
    if (dims.size() > 1) {
        Cell& channels = step.node.attr("data_format").asString().starts_with("NC") ? dims[1] : dims.back();
        channels = matched(step, Cells{channels}, step.in(1).dims, "channels and a bias").front();
    }
    step.out().setDims(std::move(dims));
}

/// The updates have a slice of the target for each index.
void checkUpdates(Step& step, const Value& target, const Value& indices, const Value& updates) {
    if (updates.rank() > 0 && indices.rank() > 1) {
        matched(step, joined(part(indices, 0, -1), from(target, indices.dim(-1).number())), updates.dims,
                "places and updates");
    }
}

void scatter(Step& step) {
    inferSizes(step);
    if (step.out().hasRank) {
        std::ranges::transform(step.out().dims, step.out().dims.begin(), &Cell::atBound);
        checkUpdates(step, step.out(), step.in(0), step.in(1));
    }
}

void combineSegments(Step& step) {
    const Value& ids = step.in(1);
    matched(step, part(step.in(0), 0, ids.rank()), ids.dims, "data and segment ids");
    step.out().setDims(joined({step.in(2).scalar()}, from(step.in(0), ids.rank())));
}

/// From an empty axis, XLA gives zeros without the axes of the indices.
bool isEmptyAxis(const Cell& size) { return !size.gap && size.number() == 0; }

void gatherSlices(Step& step) {
    const std::int64_t depth = step.in(1).dim(-1).number();
    if (std::ranges::any_of(part(step.in(0), 0, depth), isEmptyAxis) && productOf(step.in(1).dims).number() > 0) {
        step.out().setDims(from(step.in(0), depth));
    } else {
        inferSizes(step);
    }
}

void gather(Step& step) {
    const std::int64_t batch = step.node.attr("batch_dims").asInt();
    if (batch > 0) {
        matched(step, part(step.in(0), 0, batch), part(step.in(1), 0, batch), "batches");
    }
    const Cell given = step.in(2).scalar();
    const int axis = axisOf(given, step.in(0).rank());
    if (axis < batch || batch < 0 || given.gap) {
        inferSizes(step);
        return;
    }
    const bool dropsIndices =
        batch == 0 && isEmptyAxis(step.in(0).dim(axis)) && productOf(step.in(1).dims).number() > 0;
    step.out().setDims(joined(joined(joined(part(step.in(1), 0, batch), part(step.in(0), batch, axis)),
                                     dropsIndices ? Cells() : from(step.in(1), batch)),
                              from(step.in(0), axis + 1)));
}

void crossEntropy(Step& step) {
    const bool isSparse = step.node.op == ops::SparseSoftmaxCrossEntropyWithLogits;
    const Cells dims = isSparse ? joined(matched(step, part(step.in(0), 0, 1), step.in(1).dims, "logits and labels"),
                                         from(step.in(0), 1))
                                : broadcast(step, step.in(0), step.in(1), false);
    step.out(1).setDims(dims);
    step.out(0).setDims({step.out(1).dim(0)});
}

void solve(Step& step) {
    matched(step, Cells{step.in(0).dim(-1)}, Cells{step.in(1).dim(-2)}, "a matrix and a right side");
    step.out().setDims(step.in(1).dims);
}

void factor(Step& step) {
    const Value& input = step.in(0);
    const Cells batch = part(input, 0, -2);
    const Cell rows = input.dim(-2);
    const Cell columns = input.dim(-1);
    const Cell fewer = rows.high <= columns.high ? rows : columns;
    const bool isFull = step.node.attr("full_matrices").isTrue();
    if (step.node.op == ops::Qr) {
        step.out(0).setDims(joined(batch, {rows, isFull ? rows : fewer}));
        step.out(1).setDims(joined(batch, {isFull ? rows : fewer, columns}));
        return;
    }
    step.out(0).setDims(joined(batch, {fewer}));
    step.out(1).setDims(joined(batch, {rows, isFull ? rows : fewer}));
    step.out(2).setDims(joined(batch, {columns, isFull ? columns : fewer}));
}

void broadcastShapes(Step& step) {
    const auto shapeIn = [&](int input) {
        Value shape = tensorOf(step.in(input).elements());
        std::ranges::transform(shape.dims, shape.dims.begin(), &Cell::atBound);
        return shape;
    };
    broadcast(step, shapeIn(0), shapeIn(1));
    inferSizes(step);
    for (Value& output : step.outputs) {
        std::ranges::transform(output.dims, output.dims.begin(), &Cell::atBound);
    }
}

} // namespace

Cells matched(Step& step, std::span<const Cell> a, std::span<const Cell> b, std::string_view what) {
    step.requireEqual(a, b, [&] {
        return step.misfit(
            concat("gets ", what, " of the shapes ", toString(a), " and ", toString(b), ", which must be equal."));
    });
    Cells dims(a.begin(), a.end());
    if (a.size() == b.size()) {
        std::ranges::transform(a, b, dims.begin(), either);
    }
    return dims;
}

Cells broadcast(Step& step, const Value& a, const Value& b, bool adjustsBounds) {
    Cells dims;
    for (int axis = -std::max(a.rank(), b.rank()); axis < 0; ++axis) {
        const Cell x = a.dim(axis);
        const Cell y = b.dim(axis);
        if (x.high == 1 || y.high == 1) {
            dims.push_back(x.high != 1 || (y.high == 1 && x.isBounded()) ? x : y);
            continue;
        }
        const Cell& small = x.high < y.high ? x : y;
        const Cell& large = x.high < y.high ? y : x;
        // Between tensors of one rank, XLA cuts a bound down to a static size, and pads it up to another bound.
        if (adjustsBounds && a.rank() == b.rank() && large.isBounded() &&
            (small.isBounded() || (!large.gap && !small.gap))) {
            dims.push_back(large.restingOn(small).with(small.isBounded() ? large.high : small.high));
            continue;
        }
        step.requireEqual(x, y, [&] {
            return step.misfit(concat("cannot broadcast the shapes ", a.shapeText(), " and ", b.shapeText(), '.'));
        });
        dims.push_back(either(x, y));
    }
    return dims;
}

void addMatchingRules(RuleTable& table) {
    table.add(
        "Abs Acos Acosh Angle Asin Asinh Atan Atanh BesselI0e BesselI1e Cast Ceil ComplexAbs Conj Cos Cosh Digamma "
        "Elu Erf Erfc Erfinv Exp Expm1 Floor Imag Inv Invert IsFinite IsInf IsNan LeakyRelu Lgamma Log Log1p "
        "LogSoftmax LogicalNot Ndtri Neg PopulationCount Real Reciprocal Relu Relu6 Rint Round Rsqrt Selu Sigmoid "
        "Sign Sin Sinh Softmax Softplus Softsign Sqrt Square Tan Tanh RGBToHSV HSVToRGB AdjustContrastv2 AdjustHue "
        "AdjustSaturation QuantizeAndDequantizeV3",
        likeFirst);
    table.add("Add AddV2 ApproximateEqual Atan2 BitwiseAnd BitwiseOr BitwiseXor Complex Div DivNoNan Equal FloorDiv "
              "FloorMod Greater GreaterEqual Igamma IgammaGradA Igammac LeftShift Less LessEqual LogicalAnd LogicalOr "
              "Maximum Minimum Mod Mul MulNoNan NextAfter NotEqual Polygamma Pow RandomGammaGrad RealDiv RightShift "
              "SquaredDifference Sub TruncateDiv TruncateMod Xdivy Xlog1py Xlogy Zeta ReciprocalGrad RsqrtGrad "
              "SigmoidGrad SoftsignGrad SqrtGrad TanhGrad",
              binary);
    table.add("EluGrad LeakyReluGrad Relu6Grad ReluGrad SeluGrad SoftplusGrad Cross", alike);
    table.add("SelectV2 Betainc", ternary);
    table.add("Select", select);
    table.add("Pack", pack);
    table.add("Concat", [](Step& step) { concatenate(step, 1, 0); });
    table.add("ConcatV2", [](Step& step) { concatenate(step, 0, step.inputCount() - 1); });
    table.add("MatMul", [](Step& step) {
        multiply(step, step.node.attr("transpose_a").isTrue(), step.node.attr("transpose_b").isTrue());
    });
    table.add("BatchMatMul BatchMatMulV2 BatchMatMulV3",
              [](Step& step) { multiply(step, step.node.attr("adj_x").isTrue(), step.node.attr("adj_y").isTrue()); });
    table.add("Einsum XlaEinsum", einsum);
    table.add("BiasAdd BiasAddV1", addBias);
    table.add("ScatterNd", scatter);
    table.add("TensorScatterAdd TensorScatterSub TensorScatterMin TensorScatterMax TensorScatterUpdate",
              [](Step& step) {
                  checkUpdates(step, step.in(0), step.in(1), step.in(2));
                  likeFirst(step);
              });
    table.add("UnsortedSegmentSum UnsortedSegmentProd UnsortedSegmentMin UnsortedSegmentMax SegmentSumV2 SegmentProdV2 "
              "SegmentMinV2 SegmentMaxV2",
              combineSegments);
    table.add("GatherV2", gather);
    table.add("GatherNd", gatherSlices);
    table.add("LowerBound UpperBound", [](Step& step) {
        step.out().setDims(
            joined(matched(step, part(step.in(0), 0, 1), part(step.in(1), 0, 1), "rows"), from(step.in(1), 1)));
    });
    table.add("SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits", crossEntropy);
    table.add("MatrixSolve MatrixTriangularSolve TridiagonalSolve", solve);
    table.add("Qr Svd SelfAdjointEigV2", factor);
    table.add("BroadcastArgs BroadcastGradientArgs", broadcastShapes);
}

} // namespace jitscope::rehearsal
