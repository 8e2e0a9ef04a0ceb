// Slices take indices that are known only at run time, and then give bounded sizes.

#include "engine/explain/rehearsal/rules/rules.h"
#include "engine/explain/rehearsal/static_rules.h"
#include "engine/graph/basics/text.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace jitscope::rehearsal {
namespace {

/// A size of at most `most` that `length` decides when the code runs. A bound of the length tightens it.
Cell cutTo(Step& step, const Cell& most, const Cell& length) {
    Cell size = length.isUnknown() ? most : length.restingOn(most.atBound()).with(std::min(length.high, most.high));
    if (!length.isStatic()) {
        size = step.dynamicSize(size);
        size.trail = length.trail;
    }
    return size;
}

Cell difference(const Cell& a, const Cell& b) {
    Cell result = a.restingOn(b);
    result.low = a.low - b.high;
    result.high = a.high - b.low;
    return result;
}

void slice(Step& step) {
    const Value& input = step.in(0);
    const Cells begins = step.in(1).elements();
    const Cells sizes = step.in(2).elements();
    if (begins.size() != input.dims.size() || sizes.size() != input.dims.size()) {
        inferSizes(step);
        return;
    }
    const bool hasBegins = step.in(1).whole.isStatic();
    const bool hasSizes = step.in(2).whole.isStatic();
    const bool takesRest = std::ranges::any_of(sizes, [](const Cell& size) { return size.high == -1; });
    const auto objection = [&] {
        return step.misfit(concat("takes ", toString(sizes), " elements of the shape ", input.shapeText(),
                                  hasBegins ? " from " + toString(begins) : "", '.'));
    };
    Cells dims;
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
        const Cell& whole = input.dims[axis];
        const bool isRest = sizes[axis].isStatic() && sizes[axis].high == -1;
        const Cell length = isRest && hasSizes ? difference(whole.atBound(), begins[axis]) : sizes[axis];
        if (isRest && !hasSizes) {
            step.refuse(
                {codes::dynamicSize, "slice-sizes",
                 "has a size of -1 beside one that is known only at run time, and XLA then takes the -1 literally."},
                step.in(2).whole);
            dims.push_back(whole);
        } else if (hasSizes && (hasBegins || !takesRest)) {
            const Cell begin = hasBegins ? begins[axis] : Cell();
            const bool isTrivial = !begin.gap && begin.high == 0 && (isRest || (!length.gap && length.high <= 1));
            if (!isTrivial && (!whole.gap || whole.gap != length.gap || begin.high + length.high > whole.high)) {
                step.require(begin.high >= 0 && length.high >= 0 && begin.high + length.high <= whole.high,
                             whole.atBound().restingOn(begin).restingOn(length), objection);
            }
            dims.push_back(whole.isBounded() && (hasBegins || length.high == whole.high) ? length.restingOn(whole)
                                                                                         : length);
        } else {
            dims.push_back(cutTo(step, whole, length));
        }
    }
    step.out().setDims(std::move(dims));
}

/// What a strided slice takes from one axis of its input.
struct Take {
    Cell size;
    /// Unset where the range is open.
    std::optional<Cell> begin;
    std::optional<Cell> end;
    Cell stride = Cell::exactly(1);
    bool isIndex = false;
    /// It takes nothing, and adds an axis.
    bool isNew = false;
};

/// Of the inputs begin, end and strides at 1 to 3. Nothing for a malformed slice.
std::optional<std::vector<Take>> takesOf(const Step& step, const Cells& dims) {
    const Cells begins = step.in(1).elements();
    const Cells ends = step.in(2).elements();
    const Cells strides = step.in(3).elements();
    constexpr std::size_t bitsOfAMask = 32;
    if (begins.size() != ends.size() || begins.size() != strides.size() || begins.size() > bitsOfAMask) {
        return std::nullopt;
    }
    const auto mask = [&](std::string_view name) {
        return static_cast<std::uint64_t>(step.node.attr(name).asInt()) & ((std::uint64_t{1} << begins.size()) - 1);
    };
    const auto named = static_cast<std::size_t>(
        std::popcount(~(mask("new_axis_mask") | mask("ellipsis_mask")) & ((std::uint64_t{1} << begins.size()) - 1)));
    if (named > dims.size() || std::popcount(mask("ellipsis_mask")) > 1) {
        return std::nullopt;
    }
    std::vector<Take> takes;
    auto next = dims.begin();
    for (std::size_t i = 0; i < begins.size(); ++i) {
        const auto has = [&](std::string_view name) { return (mask(name) >> i & 1U) != 0; };
        if (has("ellipsis_mask")) {
            for (std::size_t left = dims.size() - named; left > 0; --left) {
                takes.push_back({.size = *next++});
            }
        } else if (has("new_axis_mask")) {
            takes.push_back({.size = Cell::exactly(1), .isNew = true});
        } else {
            const bool isIndex = has("shrink_axis_mask");
            takes.push_back({.size = *next++,
                             .begin = has("begin_mask") && !isIndex ? std::nullopt : std::optional(begins[i]),
                             .end = has("end_mask") ? std::nullopt : std::optional(ends[i]),
                             .stride = strides[i],
                             .isIndex = isIndex});
        }
    }
    std::transform(next, dims.end(), std::back_inserter(takes), [](const Cell& size) { return Take{.size = size}; });
    return takes;
}

/// How many elements a range with static ends takes.
Cell countOf(const Take& take) {
    if (!take.begin && !take.end && !take.stride.gap && std::abs(take.stride.high) == 1) {
        return take.size;
    }
    // As elsewhere, an open size is taken not to be 0.
    const auto isExactly = [](const Cell& cell, double number) { return !cell.gap && cell.high == number; };
    if (take.size.gap && take.end && isExactly(*take.end, 1) && isExactly(take.begin.value_or(Cell()), 0) &&
        isExactly(take.stride, 1)) {
        Cell one = take.size.with(1);
        one.gap = {};
        return one;
    }
    const double step = take.stride.high == 0 ? 1 : take.stride.high;
    const double lowest = step > 0 ? 0 : -1;
    const double highest = lowest + take.size.high;
    Cell count = take.size.restingOn(take.stride);
    const auto position = [&](const std::optional<Cell>& given, double whenOpen) {
        count = given ? count.restingOn(*given) : count;
        return given ? std::clamp(given->high + (given->high < 0 ? take.size.high : 0), lowest, highest) : whenOpen;
    };
    const double first = position(take.begin, step > 0 ? lowest : highest);
    const double last = position(take.end, step > 0 ? highest : lowest);
    return count.with(std::max(std::ceil((last - first) / step), 0.0));
}

void checkIndex(Step& step, const Take& take) {
    const Cell& index = *take.begin;
    if (!index.gap && take.size.gap && (index.high == 0 || index.high == -1)) {
        return;
    }
    step.require(index.high >= -take.size.high && index.high < take.size.high, take.size.atBound().restingOn(index),
                 [&] {
                     return step.misfit(concat("takes the index ", index.toString(), " of an axis of the size ",
                                               take.size.toString(), '.'));
                 });
}

void requireUnitStride(Step& step, const Take& take, const Cell& cause) {
    const Objection objection{
        codes::dynamicSize, "gather-window",
        "takes a step other than 1 where a size or an index is dynamic, which XLA does not implement."};
    if (take.stride.gap) {
        step.doubt(objection, take.stride.gap, cause);
    } else if (take.stride.high != 1) {
        step.refuse(objection, cause);
    }
}

/// An index that may be negative wraps around by a choice, which loses its bounds.
Cell wrapped(const Cell& index, const Cell& size) {
    if (index.isUnknown() || index.low >= 0) {
        return index;
    }
    if (index.isBounded()) {
        return index.restingOn({.source = Source::LostBound, .trail = index.trail});
    }
    return difference(size, index.with(-index.high));
}

void stridedSlice(Step& step) {
    const auto takes = takesOf(step, step.in(0).dims);
    if (!takes) {
        if (!step.in(1).cells.empty()) {
            step.require(false, productOf(step.in(0).dims), [&] {
                return step.misfit(concat("has more indices than the shape ", step.in(0).shapeText(), " has axes."));
            });
        }
        inferSizes(step);
        return;
    }
    const Cell indices = step.in(1).whole.restingOn(step.in(2).whole);
    if (const Cell* size = step.in(0).boundedDim();
        size != nullptr && !indices.isStatic() && step.in(1).type == DataType::Int64) {
        step.refuse(
            {codes::dynamicSize, "int32-size",
             "slices a tensor of a dynamic size at computed indices of the type int64, and XLA needs int32 for that."},
            *size);
    }
    Cells dims;
    for (const Take& take : *takes) {
        if (!indices.isStatic() || (take.size.isBounded() && !take.isIndex)) {
            requireUnitStride(step, take, indices.isStatic() ? take.size : indices);
        }
        if (take.isIndex) {
            if (indices.isStatic()) {
                checkIndex(step, take);
            }
        } else if (indices.isStatic() || (!take.begin && !take.end)) {
            dims.push_back(countOf(take));
        } else {
            const Cell begin = take.begin ? wrapped(*take.begin, take.size) : Cell();
            const Cell length = difference(take.end ? wrapped(*take.end, take.size) : take.size, begin);
            const bool hasStaticEnds = begin.isStatic() && (!take.end || take.end->isStatic());
            dims.push_back(hasStaticEnds ? countOf(take)
                                         : cutTo(step, take.size, length.with(std::max(length.high, 0.0))));
        }
    }
    step.out().setDims(std::move(dims));
}

/// The shape that a slice with static indices has.
Cells shapeTaken(const std::vector<Take>& takes) {
    Cells dims;
    for (const Take& take : takes) {
        if (!take.isIndex) {
            dims.push_back(countOf(take));
        }
    }
    return dims;
}

void sliceGradient(Step& step) {
    const Cells dims = step.in(0).elements();
    const auto takes = takesOf(step, dims);
    const Cell indices = step.in(1).whole.restingOn(step.in(2).whole);
    if (takes && indices.isStatic()) {
        matched(step, shapeTaken(*takes), step.in(4).dims, "a slice and its gradient");
    } else if (takes) {
        for (const Take& take : *takes) {
            requireUnitStride(step, take, indices);
        }
        const auto isRange = [](const Take& take) { return !take.isIndex && (take.begin || take.end); };
        if (const Cell* size = step.in(4).boundedDim();
            size != nullptr && step.in(4).isFreshlySized && std::ranges::any_of(*takes, isRange)) {
            step.refuse({.code = codes::dynamicSize,
                         .remedy = "mask-prefix",
                         .text = "is the gradient of a slice of a dynamic size that is summed or sliced at once, which "
                                 "XLA fails to pad.",
                         .isLate = true},
                        *size);
        }
    }
    inferSizes(step);
    if (!indices.isStatic()) {
        std::ranges::transform(step.out().dims, step.out().dims.begin(), &Cell::atBound);
    }
}

void update(Step& step) {
    const Value& target = step.in(0).content ? *step.in(0).content : step.in(0);
    if (const auto takes = target.hasRank ? takesOf(step, target.dims) : std::nullopt) {
        if (std::ranges::any_of(*takes,
                                [](const Take& take) { return !take.stride.gap && std::abs(take.stride.high) != 1; })) {
            step.refuse({codes::kernelRefuses, "scatter-row",
                         "writes with a step other than 1 or -1, which XLA does not implement.", true});
        }
        const Cells wanted = shapeTaken(*takes);
        step.requireEqual(wanted, step.in(4).dims, [&] {
            return Objection{codes::kernelRefuses,
                             {},
                             concat("writes the shape ", step.in(4).shapeText(), " to a slice of ", toString(wanted),
                                    ". XLA does not broadcast there; use tf.broadcast_to first."),
                             true};
        });
    }
    step.out().setDims(step.in(0).dims);
}

void split(Step& step, const Value& input, const Cell& axis) {
    const Cell size = input.dim(axis.number());
    const auto objection = [&] {
        return step.misfit(
            concat("cuts an axis of the size ", size.toString(), " into ", step.outputs.size(), " parts."));
    };
    if (size.isBounded()) {
        step.refuse({codes::dynamicSize, "keep-full-size",
                     "splits an axis whose size is dynamic, which XLA does not implement."},
                    size);
    } else if (step.node.op == ops::Split && step.outputs.size() > 1) {
        step.require(size.number() % std::ssize(step.outputs) == 0, size.restingOn(axis), objection);
    } else if (step.node.op == ops::SplitV) {
        Cell sum;
        bool takesRest = false;
        for (const Cell& part : step.in(1).elements()) {
            takesRest = takesRest || part.high == -1;
            sum = sum.restingOn(part).with(sum.high + std::max(part.high, 0.0));
        }
        takesRest ? step.require(sum.high <= size.high, size.restingOn(sum), objection)
                  : step.requireEqual(size, sum, objection);
    }
    inferSizes(step);
}

void unpack(Step& step) {
    const Cell size = step.in(0).dim(step.node.attr("axis").asInt());
    step.requireEqual(size, Cell::exactly(static_cast<double>(step.outputs.size())), [&] {
        return step.misfit(
            concat("makes ", step.outputs.size(), " tensors of an axis of the size ", size.toString(), '.'));
    });
    inferSizes(step);
}

} // namespace

void addSliceRules(RuleTable& table) {
    table.add("Slice", slice);
    table.add("StridedSlice", stridedSlice);
    table.add("StridedSliceGrad", sliceGradient);
    table.add("TensorStridedSliceUpdate ResourceStridedSliceAssign", update);
    table.add("Split", [](Step& step) { split(step, step.in(1), step.in(0).scalar()); });
    table.add("SplitV", [](Step& step) { split(step, step.in(0), step.in(2).scalar()); });
    table.add("Unpack", unpack);
}

} // namespace jitscope::rehearsal
