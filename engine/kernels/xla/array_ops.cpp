#include "engine/kernels/core/cast.h"
#include "engine/kernels/core/elementwise.h"
#include "engine/kernels/core/indexing.h"
#include "engine/kernels/core/integers.h"
#include "engine/kernels/core/movement.h"
#include "engine/kernels/families.h"
#include "engine/kernels/registry.h"
#include "engine/kernels/xla/axes.h"
#include "engine/kernels/xla/indexed_windows.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace jitscope::kernels {
namespace {

/// XLA moves a slice that would stick out back inside.
SliceGeometry boxInside(const Dims& dims, const Tensor& starts, const Dims& sizes) {
    requireDims(starts, {dims.rank()}, "the start indices");
    require(std::ranges::equal(sizes, dims, std::less_equal()) && sizes.count() >= 0, "a slice of the sizes ", sizes,
            " does not fit the shape ", dims);
    const Dims first = starts.toDims();
    Layout layout{.strides = dims.strides()};
    for (int axis = 0; axis < dims.rank(); ++axis) {
        layout.offset += std::clamp<std::int64_t>(first[axis], 0, dims[axis] - sizes[axis]) * layout.strides[axis];
    }
    return {sizes, layout, sizes};
}

void dynamicSlice(Context& context) {
    const Tensor& x = context.input(0);
    context.setOutput(0, readSlice(x, boxInside(x.dims(), context.input(1), context.input(2, 1).toDims())));
}

void dynamicUpdateSlice(Context& context) {
    Tensor x = context.take(0);
    writeSlice(x, boxInside(x.dims(), context.input(2), context.input(1).dims()), context.input(1));
    context.setOutput(0, std::move(x));
}

void padOp(Context& context) {
    Dims steps;
    for (const std::int64_t gap : context.input(4, 1).toDims()) {
        steps.append(checkedSum(gap, 1));
    }
    context.setOutput(0,
                      xla::spreadOut(context.input(0), steps,
                                     {context.input(2, 1).toDims(), context.input(3, 1).toDims()}, context.input(1)));
}

void gatherOp(Context& context) {
    const Tensor& x = context.input(0);
    const xla::IndexedWindows windows(context.attr("dimension_numbers").asString(), x.dims(), context.input(1));
    const Tensor positions = windows.positions(context.input(2, 1).toDims(), xla::IndexedWindows::Outside::MovedIn);
    context.setOutput(0, xla::placeAxes(gather(x.reshaped({x.size()}), positions), windows.axisOrder()));
}

/// Gives the operand of the lower rank the axes of the other, with size 1 where it has none.
void broadcastHelper(Context& context) {
    const int lower = context.input(0).rank() < context.input(1).rank() ? 0 : 1;
    const Tensor& x = context.input(lower);
    const int rank = context.input(1 - lower).rank();
    const Dims places = context.input(2).toDims();
    context.setOutput(1 - lower, context.input(1 - lower));
    if (places.rank() == 0) {
        require(x.rank() == 0 || x.rank() == rank, "operands of different ranks need broadcast_dims");
        context.setOutput(lower, x);
        return;
    }
    require(places.rank() == x.rank(), "broadcast_dims needs an entry for each axis of the shape ", x.dims());
    const Dims added = Dims::filled(xla::otherAxes(places, rank).rank(), 1);
    const Dims dims = xla::placeAxes(x.reshaped(x.dims() + added), places + xla::otherAxes(places, rank)).dims();
    context.setOutput(lower, x.reshaped(dims));
}

/// Integers in the order of the keys. For floats that is the total order, in which NaN lies beyond the infinities.
Tensor ranksOf(const Tensor& keys) {
    constexpr std::int64_t signBit = std::numeric_limits<std::int64_t>::min();
    const bool isFloat = isFloating(keys.type());
    Tensor ranks =
        cast(keys, isFloat ? DataType::Float64 : DataType::Int64).reinterpreted(DataType::Int64, keys.dims());
    ranks.makeExclusive();
    for (std::int64_t& rank : ranks.mutableValues<std::int64_t>()) {
        rank ^= keys.type() == DataType::UInt64 ? signBit : (isFloat && rank < 0 ? ~signBit : 0);
    }
    return ranks;
}

/// Along the last axis, by the first input.
void sortOp(Context& context) {
    const Tensor& keys = context.input(0);
    requireMinimumRank(keys, 1, "the keys");
    const Tensor ranks = ranksOf(keys);
    Tensor order = positionsUpTo(keys.size());
    const std::span places = order.mutableValues<std::int64_t>();
    for (std::size_t first = 0; first < places.size(); first += keys.dims().back()) {
        context.job.throwIfStopped();
        std::ranges::stable_sort(places.subspan(first, keys.dims().back()), {},
                                 [rankAt = ranks.data<std::int64_t>()](std::int64_t place) { return rankAt[place]; });
    }
    for (int i = 0; i < context.inputCount(); ++i) {
        requireDims(context.input(i), keys.dims(), "the values");
        context.setOutput(i, gather(context.input(i).reshaped({keys.size()}), order).reshaped(keys.dims()));
    }
}

/// Rounds to a format that has no subnormal numbers, and keeps the type.
void reducePrecision(Context& context) {
    const DataType type = context.input(0).type();
    const std::int64_t exponentBits = context.attr("exponent_bits").asInt();
    const std::int64_t mantissaBits = context.attr("mantissa_bits").asInt();
    require(exponentBits >= 1 && mantissaBits >= 0, "there must be at least one exponent bit and no negative count");
    const int ownExponentBits = type == DataType::Float64 ? 11 : (type == DataType::Float16 ? 5 : 8);
    const int largestExponent = (1 << (std::min<std::int64_t>(exponentBits, ownExponentBits) - 1)) - 1;
    const auto kept = static_cast<int>(std::min<std::int64_t>(mantissaBits, 52));
    Tensor x = cast(context.take(0), DataType::Float64);
    x.makeExclusive();
    for (double& value : x.mutableValues<double>()) {
        // Without a mantissa there is no NaN.
        if (std::isnan(value) && kept == 0) {
            value = HUGE_VAL;
        } else if (std::isfinite(value) && value != 0) {
            const int shift = kept - std::ilogb(value);
            value = std::ldexp(std::nearbyint(std::ldexp(value, shift)), -shift);
            const int exponent = std::ilogb(value);
            if (exponentBits < ownExponentBits && (exponent > largestExponent || exponent <= -largestExponent)) {
                value = std::copysign(exponent > largestExponent ? HUGE_VAL : 0, value);
            }
        }
    }
    context.setOutput(0, cast(std::move(x), type));
}

/// XLA keeps the rest of the axis as padding, which no op sees.
void setDimensionSize(Context& context) {
    const Tensor& x = context.input(0);
    context.setOutput(
        0, sliceAxis(x, normalizeAxis(context.input(1).toInteger(), x.rank()), 0, context.input(2).toInteger()));
}

void passOn(Context& context) {
    for (int i = 0; i < context.outputCount(); ++i) {
        context.setOutput(i, context.take(i));
    }
}

} // namespace

void registerXlaArrayOps(Registry& registry) {
    registry.beginFamily("XLA's own ops");
    registry.add("XlaDynamicSlice", types::plain, dynamicSlice);
    registry.add("XlaDynamicUpdateSlice", types::plain, dynamicUpdateSlice);
    registry.add("XlaPad", types::plain, padOp);
    registry.add("XlaGather", types::plain, gatherOp);
    registry.add("XlaBroadcastHelper", types::numbers, broadcastHelper);
    registry.add("XlaSort", types::reals, sortOp);
    registry.add("XlaKeyValueSort", types::reals, sortOp, "K");
    registry.add("XlaReducePrecision", types::floats, reducePrecision);
    registry.add("XlaSetDynamicDimensionSize", types::plain, setDimensionSize);
    registry.add("XlaSetBound", {DataType::Int32}, passOn);
    registry.add("XlaSharding", types::plain, passOn);
    registry.add("XlaOptimizationBarrier", types::plain, passOn);
}

} // namespace jitscope::kernels
