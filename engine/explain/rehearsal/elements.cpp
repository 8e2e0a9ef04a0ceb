#include "engine/explain/rehearsal/elements.h"

#include "engine/explain/rehearsal/evaluation.h"
#include "engine/explain/rehearsal/rules/rules.h"
#include "engine/explain/rehearsal/static_rules.h"
#include "engine/graph/ops/traits.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <type_traits>

namespace jitscope::rehearsal {
namespace {

using Index = std::vector<std::int64_t>;

/// Calls `visit` with each index of a small tensor, row by row.
template <typename Visit> void forEachIndex(const Value& value, const Visit& visit) {
    Index index(value.dims.size());
    for (std::int64_t left = productOf(value.dims).number(); left > 0; --left) {
        visit(index);
        for (std::size_t axis = index.size(); axis-- > 0 && ++index[axis] == value.dims[axis].number();) {
            index[axis] = 0;
        }
    }
}

/// The index is aligned at its end and wraps around, which serves broadcasting and tiling.
Cell cellAt(const Value& value, const Index& index) {
    std::int64_t place = 0;
    for (int axis = 0; axis < value.rank(); ++axis) {
        const std::int64_t size = std::max<std::int64_t>(value.dim(axis).number(), 1);
        const std::int64_t from = axis + std::ssize(index) - value.rank();
        place = (place * size + (from < 0 ? 0 : index[static_cast<std::size_t>(from)] % size)) % Value::maxCells;
    }
    return place < std::ssize(value.cells) ? value.cells[static_cast<std::size_t>(place)] : value.whole;
}

template <typename Make> void fill(Step& step, const Make& make) {
    Cells cells;
    forEachIndex(step.out(), [&](const Index& index) { cells.push_back(make(index)); });
    const bool isWhole = isInteger(step.out().type);
    for (Cell& cell : cells) {
        cell.low = isWhole ? std::trunc(cell.low) : cell.low;
        cell.high = isWhole ? std::trunc(cell.high) : cell.high;
    }
    step.out().setCells(std::move(cells));
}

Cell withoutBound(Cell cell) {
    cell.source = cell.isBounded() ? Source::LostBound : cell.source;
    return cell;
}

// XLA applies an op to the upper bounds and to the lower bounds, whether or not that gives bounds. It knows better
// only for differences and quotients.

template <auto Function> void unary(Step& step) {
    fill(step, [&](const Index& index) {
        Cell cell = cellAt(step.in(0), index);
        const bool turns = step.node.op == ops::Neg;
        std::tie(cell.low, cell.high) =
            std::pair<double, double>(Function(turns ? cell.high : cell.low), Function(turns ? cell.low : cell.high));
        return cell;
    });
}

enum class Bounds : std::uint8_t { Alike, Crossed, Lost };

template <auto Function, Bounds Kind = Bounds::Alike> Cell combined(const Cell& a, const Cell& b) {
    Cell cell = a.restingOn(b);
    cell.low = Function(a.low, Kind == Bounds::Crossed ? b.high : b.low);
    cell.high = Function(a.high, Kind == Bounds::Crossed ? b.low : b.high);
    cell.isRemainder =
        std::is_same_v<std::remove_cv_t<decltype(Function)>, std::minus<double>> && a.isStatic() && b.isBounded();
    return Kind == Bounds::Lost ? withoutBound(cell) : cell;
}

template <auto Function, Bounds Kind = Bounds::Alike> void binary(Step& step) {
    fill(step, [&](const Index& index) {
        return combined<Function, Kind>(cellAt(step.in(0), index), cellAt(step.in(1), index));
    });
}

constexpr auto sign = [](double x) { return x == 0 ? 0 : std::copysign(1, x); };
constexpr auto larger = [](double a, double b) { return std::max(a, b); };
constexpr auto smaller = [](double a, double b) { return std::min(a, b); };
constexpr auto quotient = [](double a, double b) { return b == 0 ? a : a / b; };
constexpr auto floorQuotient = [](double a, double b) { return std::floor(quotient(a, b)); };

void select(Step& step) {
    fill(step, [&](const Index& index) {
        const Cell condition = cellAt(step.in(0), index);
        const Cell chosen = cellAt(step.in(condition.high != 0 ? 1 : 2), index).restingOn(withoutBound(condition));
        const Cell other = cellAt(step.in(condition.high != 0 ? 2 : 1), index);
        if (condition.gap && condition.isStatic() && other.isStatic() != chosen.isStatic()) {
            // The choice decides whether XLA knows the result.
            Cell cell = (chosen.isStatic() ? chosen : other).restingOn(condition);
            cell.isDoubtful = true;
            return cell;
        }
        return chosen;
    });
}

/// The cells that go into each element of a reduction's result.
std::vector<Cells> groupsOf(Step& step) {
    const Value& input = step.in(0);
    std::vector<bool> isReduced(input.dims.size());
    for (const Cell& axis : step.in(1).elements()) {
        for (int i = 0; i < input.rank(); ++i) {
            isReduced[i] = isReduced[i] || axis.number() == i || axis.number() == i - input.rank();
        }
    }
    std::vector<Cells> groups(static_cast<std::size_t>(productOf(step.out().dims).number()));
    forEachIndex(input, [&](const Index& index) {
        std::int64_t place = 0;
        for (std::size_t i = 0; i < index.size(); ++i) {
            place = isReduced[i] ? place : place * input.dims[i].number() + index[i];
        }
        groups[static_cast<std::size_t>(place) % groups.size()].push_back(cellAt(input, index));
    });
    return groups;
}

template <typename Fold> void reduceWith(Step& step, const Fold& fold) {
    if (productOf(step.in(0).dims).number() == 0) {
        const OpType op = step.node.op;
        const double neutral = op == ops::Max                       ? std::numeric_limits<std::int32_t>::min()
                               : op == ops::Min                     ? std::numeric_limits<std::int32_t>::max()
                               : isOneOf(op, {ops::Prod, ops::All}) ? 1
                                                                    : 0;
        fill(step, [&](const Index&) { return Cell::exactly(neutral).restingOn(productOf(step.in(0).dims)); });
    }
    if (step.in(0).cells.empty()) {
        return;
    }
    const std::vector<Cells> groups = groupsOf(step);
    std::size_t next = 0;
    if (std::ranges::none_of(groups, &Cells::empty)) {
        fill(step, [&](const Index&) { return fold(groups[next++]).restingOn(step.in(1).whole); });
    }
}

template <auto Function> Cell folded(const Cells& group) {
    return std::accumulate(group.begin() + 1, group.end(), group.front(), combined<Function>);
}

template <auto Function> void reduce(Step& step) { reduceWith(step, folded<Function>); }

template <typename Order> void findExtreme(Step& step) {
    reduceWith(step, [](const Cells& group) {
        const auto place = std::ranges::max_element(group, Order(), &Cell::high) - group.begin();
        return folded<larger>(group).with(static_cast<double>(place));
    });
}

void transpose(Step& step) {
    const Cells order = step.in(1).elements();
    fill(step, [&](const Index& index) {
        Index from(index.size());
        for (std::size_t i = 0; i < std::min(order.size(), index.size()); ++i) {
            from[static_cast<std::size_t>(order[i].number()) % from.size()] = index[i];
        }
        return cellAt(step.in(0), from).restingOn(step.in(1).whole);
    });
}

void reverse(Step& step) {
    fill(step, [&](Index index) {
        for (const Cell& axis :
             step.in(0).rank() == std::ssize(index) && !index.empty() ? step.in(1).elements() : Cells()) {
            const std::size_t at = static_cast<std::size_t>(axis.number() + std::ssize(index)) % index.size();
            index[at] = std::max<std::int64_t>(step.in(0).dims[at].number() - 1 - index[at], 0);
        }
        return cellAt(step.in(0), index).restingOn(step.in(1).whole);
    });
}

void pad(Step& step) {
    const Cells margins = step.in(1).elements();
    fill(step, [&](Index index) {
        bool isInside = margins.size() == 2 * index.size();
        for (std::size_t i = 0; isInside && i < index.size(); ++i) {
            index[i] -= margins[2 * i].number();
            isInside = index[i] >= 0 && index[i] < step.in(0).dim(static_cast<int>(i)).number();
        }
        const Cell outside = step.inputCount() > 2 ? step.in(2).scalar() : Cell();
        return (isInside ? cellAt(step.in(0), index) : outside).restingOn(step.in(1).whole);
    });
}

/// The main diagonal only, as tf.eye makes it.
void diagonal(Step& step) {
    const Cell band = step.in(1).scalar();
    if (step.inputCount() == 1 || (step.in(1).cells.size() == 1 && !band.gap && band.high == 0)) {
        fill(step, [&](Index index) {
            const bool isOnIt = index.size() > 1 && index.back() == index[index.size() - 2];
            index.resize(index.size() - (isOnIt ? 1 : 0));
            return isOnIt ? cellAt(step.in(0), index) : step.inputCount() > 4 ? step.in(4).scalar() : Cell();
        });
    }
}

/// Of single elements, as in the margins for a Pad.
void scatter(Step& step) {
    const Cells& places = step.in(0).cells;
    const Cells& updates = step.in(1).cells;
    const std::size_t rank = step.out().dims.size();
    if (step.out().whole.isUnknown() || step.in(0).whole.gap || updates.empty() ||
        places.size() != rank * updates.size()) {
        return;
    }
    fill(step, [&](const Index& index) {
        Cell sum;
        for (std::size_t i = 0; i < updates.size(); ++i) {
            if (std::ranges::equal(index, std::span(places).subspan(i * rank, rank), {}, {}, &Cell::number)) {
                sum = combined<std::plus<double>{}>(sum, updates[i]);
            }
        }
        return sum;
    });
}

void partition(Step& step) {
    const Cells data = step.in(0).elements();
    const Cells& ids = step.in(1).cells;
    if (ids.empty() || step.in(1).whole.gap || data.size() % ids.size() != 0) {
        return;
    }
    for (int port = 0; port < std::ssize(step.outputs); ++port) {
        Cells cells;
        for (std::size_t i = 0; i < data.size(); ++i) {
            if (ids[i / (data.size() / ids.size())].number() == port) {
                cells.push_back(data[i]);
            }
        }
        if (!cells.empty() && std::ssize(cells) == productOf(step.out(port).dims).number()) {
            step.out(port).setCells(std::move(cells));
        }
    }
}

void addArithmetic(RuleTable& table) {
    table.add("Neg", unary<std::negate<double>{}>);
    table.add("Abs", unary<[](double x) { return std::abs(x); }>);
    table.add("Floor", unary<[](double x) { return std::floor(x); }>);
    table.add("Ceil", unary<[](double x) { return std::ceil(x); }>);
    table.add("Round Rint", unary<[](double x) { return std::nearbyint(x); }>);
    table.add("Sqrt", unary<[](double x) { return std::sqrt(x); }>);
    table.add("Log", unary<[](double x) { return std::log(x); }>);
    table.add("Exp", unary<[](double x) { return std::exp(x); }>);
    table.add("Tanh", unary<[](double x) { return std::tanh(x); }>);
    table.add("Square", unary<[](double x) { return x * x; }>);
    table.add("Sigmoid", unary<[](double x) { return 1 / (1 + std::exp(-x)); }>);
    table.add("Sin", unary<[](double x) { return std::sin(x); }>);
    table.add("Sign", unary<sign>);
    table.add("Relu", unary<[](double x) { return std::max(x, 0.0); }>);
    table.add("LogicalNot", unary<std::logical_not<double>{}>);
    table.add("Cast", [](Step& step) {
        step.out().type == DataType::Bool ? unary<[](double x) { return x != 0; }>(step)
                                          : unary<[](double x) { return x; }>(step);
    });
    table.add("Add AddV2", binary<std::plus<double>{}>);
    table.add("Sub", binary<std::minus<double>{}, Bounds::Crossed>);
    table.add("Mul", binary<std::multiplies<double>{}>);
    table.add("Div RealDiv TruncateDiv", binary<quotient, Bounds::Crossed>);
    // XLA corrects these for negative numbers, with a choice that it cannot make for a bound.
    table.add("FloorDiv", binary<floorQuotient, Bounds::Lost>);
    table.add("FloorMod", binary<[](double a, double b) { return a - b * floorQuotient(a, b); }, Bounds::Lost>);
    table.add("Pow", binary<[](double a, double b) { return std::pow(a, b); }>);
    table.add("Maximum LogicalOr", binary<larger>);
    table.add("Minimum LogicalAnd", binary<smaller>);
    table.add("Equal", binary<std::equal_to<double>{}>);
    table.add("NotEqual", binary<std::not_equal_to<double>{}>);
    table.add("Less", binary<std::less<double>{}>);
    table.add("LessEqual", binary<std::less_equal<double>{}>);
    table.add("Greater", binary<std::greater<double>{}>);
    table.add("GreaterEqual", binary<std::greater_equal<double>{}>);
    table.add("Select SelectV2", select);
    table.add("Sum", reduce<std::plus<double>{}>);
    table.add("Mean", [](Step& step) {
        reduceWith(step, [](const Cells& group) {
            return combined<quotient>(folded<std::plus<double>{}>(group),
                                      Cell::exactly(static_cast<double>(group.size())));
        });
    });
    table.add("Prod", reduce<std::multiplies<double>{}>);
    table.add("Max Any", reduce<larger>);
    table.add("Min All", reduce<smaller>);
    table.add("ArgMax", findExtreme<std::less<>>);
    table.add("ArgMin", findExtreme<std::greater<>>);
}

const RuleTable& cellRules() {
    static const RuleTable rules = [] {
        RuleTable table;
        addArithmetic(table);
        table.add("Reshape ExpandDims Squeeze Slice StridedSlice SplitV Unpack Gather GatherV2",
                  [](Step& step) { moveCells(step, 0, 1); });
        table.add("Split Concat", [](Step& step) { moveCells(step, 1, step.inputCount()); });
        table.add("Pack", [](Step& step) { moveCells(step, 0, step.inputCount()); });
        table.add("ConcatV2", [](Step& step) { moveCells(step, 0, step.inputCount() - 1); });
        table.add("DynamicStitch", [](Step& step) { moveCells(step, step.inputCount() / 2, step.inputCount()); });
        table.add("Range BroadcastGradientArgs ConcatOffset InvertPermutation", computeCells);
        table.add("BroadcastArgs", computeCells);
        table.add("Tile BroadcastTo",
                  [](Step& step) { fill(step, [&](const Index& index) { return cellAt(step.in(0), index); }); });
        table.add("Fill", [](Step& step) { fill(step, [&](const Index&) { return step.in(1).scalar(); }); });
        table.add("Transpose", transpose);
        table.add("ScatterNd", scatter);
        table.add("DynamicPartition", partition);
        table.add("MatrixDiag MatrixDiagV2 MatrixDiagV3", diagonal);
        table.add("ReverseV2", reverse);
        table.add("Pad PadV2", pad);
        return table;
    }();
    return rules;
}

/// With static indices, XLA adds and drops axes by a reshape that it does not evaluate.
bool reshapesSlice(const Step& step) {
    return step.node.op == ops::StridedSlice && step.in(1).whole.isStatic() && step.in(2).whole.isStatic() &&
           (step.node.attr("shrink_axis_mask").asInt() != 0 || step.node.attr("new_axis_mask").asInt() != 0);
}

/// What holds for every element of every output.
Cell wholeOf(const Step& step, bool isFolded) {
    const Node& node = step.node;
    if (node.is(traits::random)) {
        return {.source = Source::Random};
    }
    if (node.def->isStateful && !isOneOf(node.op, {ops::CheckNumerics, ops::Empty})) {
        return {.source = Source::Effect};
    }
    // The inputs that give sizes add nothing to the elements.
    const bool repeats = isOneOf(node.op, {ops::BroadcastTo, ops::Tile, ops::Reshape});
    const bool makesOwn = isOneOf(node.op, {ops::ZerosLike, ops::OnesLike, ops::BroadcastGradientArgs,
                                            ops::ConcatOffset, ops::DeviceIndex, ops::StatelessRandomGetAlg});
    Cell whole{.source = isFolded ? Source::Constant : Source::Compiler};
    for (int i = 0; i < step.inputCount(); ++i) {
        const bool givesSizes =
            makesOwn || (repeats && i == 1) || (node.op == ops::Fill && i == 0) || (node.op == ops::Range && i == 1);
        whole = givesSizes ? whole : whole.restingOn(step.in(i).whole);
    }
    const Cell* size = step.outputs.empty() ? nullptr : step.outputs.front().boundedDim();
    if (size != nullptr && reshapesSlice(step)) {
        return withoutBound(step.uncomputed().restingOn(*size));
    }
    if (size != nullptr && setsSizes(step) && !isOneOf(node.op, {ops::Where, ops::NonMaxSuppressionV3})) {
        // Whatever has just been given a dynamic size counts as having bounds.
        return step.uncomputed().restingOn(*size);
    }
    const bool isOpaque =
        node.is(traits::opaqueToEvaluation) || (node.op == ops::Reshape && step.boundedDim() != nullptr);
    if (!isFolded && isOpaque && !whole.isUnknown()) {
        return {.source = Source::Evaluation};
    }
    // A choice or an index that only has a bound gives XLA nothing to go by.
    if ((isOneOf(node.op, {ops::Gather, ops::GatherV2, ops::GatherNd}) && step.in(1).whole.isBounded()) ||
        isOneOf(node.op, {ops::FloorDiv, ops::FloorMod})) {
        whole = withoutBound(whole);
    }
    return whole.restingOn(step.uncomputed()).with(Value::standInValue);
}

} // namespace

void followElements(Step& step, bool isFolded) {
    const Cell whole = wholeOf(step, isFolded);
    // XLA evaluates a tensor of a dynamic size at its full size.
    const bool takesBounds = !whole.isUnknown() && std::ranges::all_of(step.inputs, [](const Value* input) {
        return input->boundedDim() == nullptr || !input->cells.empty();
    });
    bool isSmall = step.hasRanks() && (takesBounds || step.boundedDim() == nullptr);
    for (Value& output : step.outputs) {
        const Cell count = productOf(output.dims);
        const bool isEmpty = output.hasRank && count.isStatic() && count.number() == 0;
        output.setWhole(isEmpty ? Cell{.source = std::min(whole.source, Source::Compiler), .gap = count.gap} : whole);
        isSmall = isSmall && output.hasRank && count.number() <= Value::maxCells && (takesBounds || count.isStatic());
        output.isFreshlySized =
            count.isBounded() && isOneOf(step.node.op, {ops::Fill, ops::Tile, ops::BroadcastTo, ops::StridedSliceGrad});
    }
    if (!isSmall || step.outputs.empty() || (step.outputs.size() == 1 && productOf(step.out().dims).number() == 0)) {
        return;
    }
    const auto isFollowed = [](const Value* input) { return !input->cells.empty(); };
    if (isOneOf(step.node.op, {ops::ZerosLike, ops::OnesLike})) {
        const Cell cell{.source = whole.source};
        fill(step, [&](const Index&) { return cell.with(step.node.op == ops::OnesLike ? 1 : 0); });
    } else if (const Rule rule = cellRules().find(step.node.op);
               rule != nullptr && (isInteger(step.out().type) || std::ranges::all_of(step.inputs, isFollowed))) {
        rule(step);
    }
    if (step.out().cells.empty() && whole.isStatic() && !productOf(step.out().dims).gap &&
        step.out().boundedDim() == nullptr) {
        evaluate(step, whole.source);
    }
    for (Value& output : step.outputs) {
        const Cell* size = setsSizes(step) ? output.boundedDim() : nullptr;
        if (!isFolded && !output.cells.empty()) {
            const Cell least = size != nullptr ? *size : Cell{.source = Source::Compiler};
            Cells cells = std::move(output.cells);
            for (Cell& cell : cells) {
                cell = cell.isUnknown() && size != nullptr ? whole : cell.restingOn(least);
            }
            output.setCells(std::move(cells));
        }
    }
}

} // namespace jitscope::rehearsal
