// Ops that take sizes from the elements of an input, or make sizes that depend on the data.

#include "engine/explain/findings/finding.h"
#include "engine/explain/rehearsal/rules/rules.h"
#include "engine/explain/rehearsal/static_rules.h"
#include "engine/graph/basics/text.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace jitscope::rehearsal {
namespace {

void dropBounds(Step& step) {
    inferSizes(step);
    for (Value& output : step.outputs) {
        std::ranges::transform(output.dims, output.dims.begin(), &Cell::atBound);
    }
}

void dropBound(Step& step, int axis) {
    for (Value& output : step.outputs) {
        if (axis >= 0 && axis < output.rank()) {
            output.dims[static_cast<std::size_t>(axis)] = output.dim(axis).atBound();
        }
    }
}

/// Whether we follow each element of a vector, so that they can be taken as sizes.
bool isFollowed(const Value& vector) { return !vector.cells.empty() || !productOf(vector.dims).gap; }

bool requireNotNegative(Step& step, const Cells& sizes) {
    return std::ranges::all_of(sizes, [&](const Cell& size) {
        return (size.gap && size.high >= 0) || step.require(size.high >= 0, size, [&] {
            return step.misfit(concat("is given the negative size ", size.toString(), '.'));
        });
    });
}

void shapedByFirst(Step& step) {
    if (isFollowed(step.in(0)) && requireNotNegative(step, step.in(0).elements())) {
        step.out().setDims(step.in(0).elements());
    } else {
        inferSizes(step);
    }
}

void range(Step& step) {
    const Cell start = step.in(0).scalar();
    const Cell limit = step.in(1).scalar();
    const Cell delta = step.in(2).scalar();
    const Cell basis = limit.restingOn(start).restingOn(delta);
    // XLA takes the upper bound of the limit and the lower one of the start.
    const double span = (limit.high - start.low) / (delta.high == 0 ? 1 : delta.high);
    const bool startsAtZero = !start.gap && start.low == 0 && !delta.gap && delta.high > 0;
    const bool isSafe = startsAtZero && basis.gap && span >= 0;
    if (!isSafe && (limit.gap || start.gap || !delta.gap)) {
        step.require(span >= 0 && delta.high != 0, basis, [&] {
            return step.misfit(concat("counts from ", start.toString(), " to ", limit.toString(), " in steps of ",
                                      delta.toString(), ", which never gets there."));
        });
    }
    step.out().setDims({basis.with(std::ceil(span))});
}

/// Whether a bounded size of the input falls into the same run of axes as that axis of the output, where runs are the
/// shortest that hold equally many elements on both sides.
const Cell* boundBehind(const Cells& input, const Cells& output, std::size_t axis) {
    std::size_t from = 0;
    std::size_t to = 0;
    while (to < output.size()) {
        const Cell* bounded = nullptr;
        double taken = 1;
        double given = 1;
        do {
            if (from < input.size() && (taken <= given || to == output.size())) {
                const bool takesBoth =
                    taken == given && to < output.size() && (input[from].high != 1) == (output[to].high != 1);
                if (taken == given && !takesBoth && to < output.size() && output[to].high == 1) {
                    given *= output[to++].high;
                    continue;
                }
                bounded = input[from].isBounded() ? &input[from] : bounded;
                taken *= input[from++].high;
                given *= takesBoth ? output[to++].high : 1;
            } else if (to < output.size()) {
                given *= output[to++].high;
            } else {
                break;
            }
        } while (taken != given);
        if (to > axis) {
            return bounded;
        }
    }
    return nullptr;
}

double productOfNonzero(const Cells& sizes) {
    double product = 1;
    for (const Cell& size : sizes) {
        product *= size.high == 0 ? 1 : size.high;
    }
    return product;
}

void reshape(Step& step) {
    const Value& input = step.in(0);
    Cells dims = step.in(1).elements();
    const auto isOpen = [](const Cell& size) { return size.high == -1; };
    if (!isFollowed(step.in(1)) || std::ranges::count_if(dims, isOpen) > 1) {
        inferSizes(step);
        return;
    }
    const std::string wanted = toString(dims);
    const auto objection = [&] { return step.misfit(concat("reshapes ", input.shapeText(), " to ", wanted, '.')); };
    const Cell total = productOf(input.dims);
    const auto open = std::ranges::find_if(dims, isOpen);
    if (open == dims.end()) {
        step.requireEqual(total, productOf(dims), objection);
    } else {
        *open = Cell::exactly(1);
        const Cell rest = productOf(dims);
        const double count =
            rest.high == 0 ? productOfNonzero(input.dims) / productOfNonzero(dims) : total.high / rest.high;
        // XLA pads a bounded vector as far as is needed.
        const bool isPadded = input.rank() == 1 && total.isBounded();
        const auto isKnown = [](const Cell& size) { return !size.gap; };
        Cells known;
        std::ranges::copy_if(input.dims, std::back_inserter(known), isKnown);
        const bool alwaysDivides = rest.gap ? rest.gap == total.gap && count == std::floor(count)
                                            : rest.high != 0 && std::fmod(productOf(known).high, rest.high) == 0;
        if (!isPadded && !alwaysDivides) {
            step.require(count == std::floor(count), total.restingOn(rest), objection);
        }
        *open = total.restingOn(rest).atBound().with(std::ceil(count));
        const auto axis = static_cast<std::size_t>(open - dims.begin());
        const Cells given = isPadded ? Cells{total.with(open->high * rest.high)} : input.dims;
        if (const Cell* bounded = boundBehind(given, dims, axis)) {
            *open = open->restingOn(*bounded);
        }
    }
    if (total.isBounded() && step.in(1).type == DataType::Int64 && std::ssize(dims) > (open == dims.end() ? 0 : 1)) {
        step.refuse(
            {.code = codes::dynamicSize,
             .remedy = "int32-size",
             .text = "reshapes a tensor of a dynamic size to a shape of the type int64, and XLA needs int32 for that.",
             .isLate = true},
            total);
    }
    if (!total.isBounded()) {
        std::ranges::transform(dims, dims.begin(), &Cell::atBound);
    }
    step.out().setDims(std::move(dims));
}

void broadcastTo(Step& step) {
    const Value& input = step.in(0);
    if (!isFollowed(step.in(1))) {
        inferSizes(step);
        return;
    }
    Cells dims = step.in(1).elements();
    requireNotNegative(step, dims);
    for (int axis = -std::min(input.rank(), static_cast<int>(dims.size())); axis < 0; ++axis) {
        const Cell given = input.dim(axis);
        Cell& size = *(dims.end() + axis);
        const auto objection = [&] {
            return step.misfit(concat("broadcasts ", input.shapeText(), " to ", toString(step.in(1).elements()), '.'));
        };
        // XLA also repeats a size that divides the new one.
        if (given.gap || size.gap || (given.high == 1 && given.isBounded())) {
            if (given.high != 1 || given.isBounded()) {
                step.requireEqual(given, size, objection);
            }
        } else {
            step.require(given.high == size.high || (given.high > 0 && std::fmod(size.high, given.high) == 0), given,
                         objection);
        }
        size = given.high == size.high ? size.restingOn(given) : size;
    }
    step.out().setDims(std::move(dims));
}

/// Whether the margin is a static number less this very size. XLA then sees that they add up to that number.
bool fillsUp(const Step& step, const Cell& size, const Cell& margin) {
    if (!size.isBounded() || !margin.isRemainder) {
        return false;
    }
    const std::vector<WrittenId> own = step.record.trails.path(size.trail);
    return std::ranges::mismatch(own, step.record.trails.path(margin.trail)).in1 == own.end();
}

void pad(Step& step) {
    const Cells margins = step.in(1).elements();
    for (std::size_t i = 0; i < margins.size(); i += 2) {
        if (margins[i].isBounded()) {
            step.refuse({codes::dynamicSize, "keep-full-size",
                         "pads in front by a dynamic amount, and XLA can do that only at the end."},
                        margins[i]);
            break;
        }
    }
    requireNotNegative(step, margins);
    Cells dims = step.in(0).dims;
    if (margins.size() != 2 * dims.size()) {
        inferSizes(step);
        return;
    }
    for (std::size_t axis = 0; axis < dims.size(); ++axis) {
        const Cell& before = margins[2 * axis];
        const Cell& after = margins[2 * axis + 1];
        const double own = fillsUp(step, dims[axis], after) ? 0 : dims[axis].high;
        dims[axis] = dims[axis].restingOn(before).restingOn(after).with(own + before.high + after.high);
    }
    step.out().setDims(std::move(dims));
}

void squeeze(Step& step) {
    for (const std::int64_t axis : step.node.attr("squeeze_dims").asList().ints) {
        step.requireEqual(step.in(0).dim(axis), Cell::exactly(1), [&] {
            return step.misfit(
                concat("drops axis ", axis, " of the shape ", step.in(0).shapeText(), ", whose size must be 1."));
        });
    }
    inferSizes(step);
    // The bound of a dropped axis passes to another.
    if (const Cell* bounded = step.boundedDim();
        bounded != nullptr && step.out().rank() > 0 && !step.out().boundedDim()) {
        Cell& heir = bounded == step.in(0).dims.data() ? step.out().dims.front() : step.out().dims.back();
        heir = heir.restingOn(*bounded);
    }
}

/// How many elements of the input have a property. XLA counts them while compiling if it knows them all.
template <typename Test> Cell countOf(Step& step, const Value& input, const Test& holds) {
    const Cell all = productOf(input.dims);
    if (!input.whole.isStatic() || input.whole.isParameter || !all.isStatic()) {
        return step.dynamicSize(all);
    }
    const Cell basis = Cell{.source = Source::Compiler}.restingOn(all).restingOn(input.whole);
    return basis.with(basis.gap ? all.high
                                : static_cast<double>(std::ranges::count_if(input.cells, holds, &Cell::high)));
}

void unique(Step& step) {
    const Value& input = step.in(0);
    const int axis = step.inputCount() > 1 ? std::max(axisOf(step.in(1).scalar(), input.rank()), 0) : 0;
    Cells dims = input.dims;
    if (!dims.empty() && input.dim(axis).number() > 0) {
        dims[static_cast<std::size_t>(axis)] = step.dynamicSize(input.dim(axis));
    }
    step.out(0).setDims(std::move(dims));
    step.out(1).setDims({input.dim(axis).atBound()});
}

void partition(Step& step) {
    const Value& data = step.in(0);
    const Cells& ids = step.in(1).dims;
    const std::size_t shared = std::min(ids.size(), data.dims.size());
    matched(step, std::span(data.dims).first(shared), ids, "data and partitions");
    for (int port = 0; port < std::ssize(step.outputs); ++port) {
        Cells dims{countOf(step, step.in(1), [port](double id) { return id == port; })};
        std::ranges::transform(std::span(data.dims).subspan(shared), std::back_inserter(dims), &Cell::atBound);
        step.out(port).setDims(std::move(dims));
    }
}

void suppressBoxes(Step& step) {
    const Cell most = step.in(2).scalar();
    const Cell boxes = step.in(0).dim(0);
    const auto objection = [&] {
        return Objection{codes::kernelRefuses, "fewer-boxes",
                         concat("may keep ", most.toString(), " of ", boxes.toString(),
                                " boxes, and XLA needs at least as many boxes as that.")};
    };
    if (const Gap gap = boxes.restingOn(most).gap) {
        step.doubt(objection(), gap);
    } else if (most.high > boxes.high) {
        step.refuse(objection());
    }
    step.out(0).setDims({step.node.op == ops::NonMaxSuppressionV3 ? step.dynamicSize(most) : most});
    step.out(1).setDims({});
}

void shuffle(Step& step) {
    const Value& input = step.in(0);
    if (input.rank() == 1 && isFloating(input.type) && input.dim(0).high > 1 &&
        step.record.table == KernelTable::XlaCpuJit) {
        step.refuse({.code = codes::kernelRefuses,
                     .remedy = "shuffle-indices",
                     .text = "shuffles a vector of floats, for which XLA builds a sort that it then refuses."});
    }
    inferSizes(step);
    dropBound(step, input.rank() > 1 ? 0 : -1);
}

void topK(Step& step) {
    Cells dims = step.in(0).dims;
    const Cell k = step.in(1).scalar();
    if (!dims.empty()) {
        Cell& last = dims.back();
        if (k.isUnknown()) {
            last = step.dynamicSize(last);
            last.trail = k.trail;
        } else {
            if (!k.gap && k.isStatic() && k.high > 1) {
                step.require(k.high <= last.high, last, [&] {
                    return step.misfit(concat("takes ", k.toString(), " of ", last.toString(), " elements."));
                });
            }
            last = k.isStatic() ? k : k.restingOn(last).with(std::min(k.high, last.high));
        }
    }
    step.out(0).setDims(dims);
    step.out(1).setDims(dims);
}

/// Each output has the batch, and the spatial sizes, of the gradient that comes in.
void spreadGradient(Step& step) {
    if (step.node.op == ops::Conv2DBackpropInput && !step.in(0).dim(0).gap && step.in(0).dim(0).number() == 2) {
        step.refuse({codes::kernelRefuses,
                     {},
                     "is given only the height and the width of its result, and XLA needs all four sizes."});
    }
    dropBounds(step);
    const Value& gradient = step.in(step.inputCount() - 1);
    for (int axis = 0; axis < step.out().rank() - 1; ++axis) {
        if (gradient.dim(axis).isBounded()) {
            step.out().dims[static_cast<std::size_t>(axis)] = step.out().dim(axis).restingOn(gradient.dim(axis));
        }
    }
}

/// Under XLA, a list that has to grow stays empty, and so does what is stacked from it.
void requireElements(Step& step, const Cell& size) {
    if (!size.gap && size.number() == 0) {
        step.refuse(
            step.misfit(concat("needs elements along an axis, and gets the shape ", step.in(0).shapeText(), '.')),
            size);
    }
}

void mirror(Step& step) {
    const Cells margins = step.in(1).elements();
    const double edge = step.node.attr("mode").asString() == "REFLECT" ? 1 : 0;
    for (std::size_t i = 0; i < margins.size(); ++i) {
        const Cell size = step.in(0).dim(static_cast<std::int64_t>(i / 2));
        if (!size.gap && !margins[i].gap && margins[i].high > size.high - edge) {
            step.refuse(step.misfit(concat("mirrors ", margins[i].toString(), " elements of an axis of the size ",
                                           size.toString(), '.')),
                        size);
            break;
        }
    }
    inferSizes(step);
}

/// XlaSetDynamicDimensionSize, and its opposite.
void setDynamic(Step& step) {
    step.out().setDims(step.in(0).dims);
    if (const int axis = axisOf(step.in(1).scalar(), step.out().rank()); axis >= 0) {
        Cell& size = step.out().dims[static_cast<std::size_t>(axis)];
        size = step.node.op == ops::XlaSetDynamicDimensionSize ? step.dynamicSize(size) : size.atBound();
    }
}

void transformReal(Step& step) {
    const Cells lengths = step.in(1).elements();
    const bool isInverse = step.node.op.name().starts_with('I');
    for (int i = 0; i < std::ssize(lengths); ++i) {
        const int axis = i - static_cast<int>(lengths.size());
        const Cell& length = lengths[static_cast<std::size_t>(i)];
        const Cell size = step.in(0).dim(axis);
        const double needed = isInverse && axis == -1 ? std::floor(length.high / 2) + 1 : length.high;
        if (!size.gap || size.gap != length.gap || size.high < needed) {
            step.require(size.high == 0 || size.high >= needed, size.restingOn(length), [&] {
                return step.misfit(
                    concat("transforms ", length.toString(), " elements of the shape ", step.in(0).shapeText(), '.'));
            });
        }
    }
    inferSizes(step);
}

} // namespace

void addSizeRules(RuleTable& table) {
    table.add("Fill RandomUniform RandomStandardNormal StatelessRandomUniformV2 StatelessRandomNormalV2",
              shapedByFirst);
    table.add("Range", range);
    table.add("Reshape", reshape);
    table.add("BroadcastTo", broadcastTo);
    table.add("Pad PadV2", pad);
    table.add("Squeeze", squeeze);
    table.add("Where", [](Step& step) {
        step.out().setDims(
            {countOf(step, step.in(0), [](double flag) { return flag != 0; }), Cell::exactly(step.in(0).rank())});
    });
    table.add("Unique UniqueV2", unique);
    table.add("DynamicPartition", partition);
    table.add("NonMaxSuppressionV3 NonMaxSuppressionV4", suppressBoxes);
    table.add("TopKV2", topK);
    table.add("MirrorPad", mirror);
    table.add("ArgMax ArgMin", [](Step& step) {
        requireElements(step, step.in(0).dim(step.in(1).scalar().number()).restingOn(step.in(1).whole));
        inferSizes(step);
    });
    table.add("ResizeBilinear ResizeNearestNeighbor", [](Step& step) {
        requireElements(step, productOf(std::array{step.in(0).dim(1), step.in(0).dim(2)}));
        inferSizes(step);
    });
    table.add("XlaSetDynamicDimensionSize XlaRemoveDynamicDimensionSize", setDynamic);
    table.add("RFFT RFFT2D RFFT3D IRFFT IRFFT2D IRFFT3D", transformReal);

    // These lose bounds without a word, and give results at the full size.
    table.add(
        "OnesLike Diag Bincount DenseBincount MatrixDiagPartV2 MatrixDiagPartV3 ReverseSequence ResizeBilinearGrad "
        "FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3 Conv2DBackpropFilter Conv3DBackpropFilterV2 "
        "DepthwiseConv2dNativeBackpropFilter ConcatOffset InvertPermutation",
        dropBounds);
    table.add("Conv2DBackpropInput Conv3DBackpropInputV2 DepthwiseConv2dNativeBackpropInput AvgPoolGrad AvgPool3DGrad",
              spreadGradient);
    table.add("RandomShuffle", shuffle);
    table.add("MatrixDiag MatrixDiagV2 MatrixDiagV3", [](Step& step) {
        inferSizes(step);
        dropBound(step, step.out().rank() - 2);
    });
    table.add("Roll", [](Step& step) {
        inferSizes(step);
        for (const Cell& axis : step.in(2).elements()) {
            dropBound(step, axisOf(axis, step.out().rank()));
        }
    });
}

} // namespace jitscope::rehearsal
