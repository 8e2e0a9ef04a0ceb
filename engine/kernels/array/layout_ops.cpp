#include "engine/kernels/core/cast.h"
#include "engine/kernels/core/elementwise.h"
#include "engine/kernels/core/indexing.h"
#include "engine/kernels/core/integers.h"
#include "engine/kernels/core/movement.h"
#include "engine/kernels/families.h"
#include "engine/kernels/registry.h"

#include <algorithm>

namespace jitscope::kernels {
namespace {

void concatV2(Context& context) {
    const std::int64_t axis = context.input(context.inputCount() - 1).toInteger();
    context.setOutput(0, concatenate(context.inputs.first(context.inputs.size() - 1), axis));
}

void concatV1(Context& context) {
    const std::int64_t axis = context.input(0).toInteger();
    context.setOutput(0, concatenate(context.inputs.subspan(1), axis));
}

void concatOffset(Context& context) {
    const Dims first = context.input(1, 1).toDims();
    const int axis = normalizeAxis(context.input(0).toInteger(), first.rank());
    Dims offset = Dims::filled(first.rank(), 0);
    for (int i = 0; i < context.outputCount(); ++i) {
        const Dims dims = context.input(i + 1, 1).toDims();
        require(dims.with(axis, 0) == first.with(axis, 0), "cannot join the shapes ", first, " and ", dims);
        context.setOutput(i, integerVector(context.input(1).type(), offset));
        offset[axis] = checkedSum(offset[axis], dims[axis]);
    }
}

void unpack(Context& context) {
    const Tensor& x = context.input(0);
    const int axis = normalizeAxis(context.attr("axis").asInt(), x.rank());
    require(x.dim(axis) == context.outputCount(), "axis ", axis, " of the shape ", x.dims(), " does not have ",
            context.outputCount(), " entries");
    Dims dims = x.dims();
    dims.erase(axis);
    for (int i = 0; i < context.outputCount(); ++i) {
        context.setOutput(i, sliceAxis(x, axis, i, 1).reshaped(dims));
    }
}

void split(Context& context) {
    const Tensor& x = context.input(1);
    const int axis = normalizeAxis(context.input(0).toInteger(), x.rank());
    const int parts = context.outputCount();
    require(parts > 0 && x.dim(axis) % parts == 0, "axis ", axis, " of the shape ", x.dims(),
            " does not split evenly into ", parts, " parts");
    const std::int64_t length = x.dim(axis) / parts;
    for (int i = 0; i < parts; ++i) {
        context.setOutput(i, sliceAxis(x, axis, i * length, length));
    }
}

void splitV(Context& context) {
    const Tensor& x = context.input(0);
    const int axis = normalizeAxis(context.input(2).toInteger(), x.rank());
    requireDims(context.input(1), {context.outputCount()}, "size_splits");
    const std::vector<std::int64_t> sizes = context.input(1).toIntegers();
    std::int64_t given = 0;
    for (const std::int64_t size : sizes) {
        given = checkedSum(given, std::max<std::int64_t>(size, 0));
    }
    const auto open = std::ranges::count(sizes, -1);
    require(open == 0 ? given == x.dim(axis) : open == 1 && given <= x.dim(axis),
            "the sizes of the parts do not add up to axis ", axis, " of the shape ", x.dims());
    std::int64_t first = 0;
    for (int i = 0; i < context.outputCount(); ++i) {
        const std::int64_t length = sizes[i] == -1 ? x.dim(axis) - given : sizes[i];
        context.setOutput(i, sliceAxis(x, axis, first, length));
        first += length;
    }
}

void sliceOp(Context& context) {
    const Tensor& x = context.input(0);
    const Dims begin = context.input(1, 1).toDims();
    Dims sizes = context.input(2, 1).toDims();
    for (int axis = 0; axis < std::min({x.rank(), begin.rank(), sizes.rank()}); ++axis) {
        sizes[axis] = geometry::sliceLength(x.dim(axis), begin[axis], sizes[axis]);
    }
    context.setOutput(0, slice(x, begin, sizes));
}

SliceGeometry geometryOf(const Context& context, const Dims& dims) {
    return stridedSliceGeometry(context.node, dims, context.input(1), context.input(2), context.input(3));
}

void stridedSlice(Context& context) {
    context.setOutput(0, readSlice(context.input(0), geometryOf(context, context.input(0).dims())));
}

void stridedSliceGrad(Context& context) {
    const Tensor& gradient = context.input(4);
    Tensor result = Tensor::zeros(gradient.type(), context.input(0, 1).toDims());
    const SliceGeometry geometry = geometryOf(context, result.dims());
    requireDims(gradient, geometry.resultDims, "the gradient");
    writeSlice(result, geometry, gradient);
    context.setOutput(0, std::move(result));
}

void stridedSliceUpdate(Context& context) {
    Tensor target = context.take(0);
    writeSlice(target, geometryOf(context, target.dims()), context.input(4));
    context.setOutput(0, std::move(target));
}

void tile(Context& context) {
    Tensor x = context.take(0);
    requireDims(context.input(1), {x.rank()}, "multiples");
    const Dims multiples = context.input(1).toDims();
    for (int axis = x.rank() - 1; axis >= 0; --axis) {
        require(multiples[axis] >= 0, "the multiples ", multiples, " must not be negative");
        const Dims dims = x.dims();
        const Dims blocks{dims.slice(0, axis).count(), 1, dims.slice(axis).count()};
        x = broadcastTo(x.reshaped(blocks), blocks.with(1, multiples[axis]))
                .reshaped(dims.with(axis, checkedProduct(dims[axis], multiples[axis])));
    }
    context.setOutput(0, std::move(x));
}

void padOp(Context& context) {
    const Tensor& x = context.input(0);
    const Margins margins = marginsOf(context.input(1), x.rank());
    context.setOutput(0, pad(x, margins.before, margins.after, context.inputCount() > 2 ? context.input(2) : Tensor()));
}

/// For each position of a mirrored axis, the position that it copies.
Tensor mirrorSources(const Context& context, std::int64_t size, std::int64_t before, std::int64_t after) {
    const std::int64_t skipped = context.attr("mode").asString() == "REFLECT" ? 1 : 0;
    require(std::max(before, after) <= size - skipped, "paddings of ", before, " and ", after,
            " are too large to mirror an axis of ", size);
    Tensor sources = positionsUpTo(before + size + after);
    for (std::int64_t& source : sources.mutableValues<std::int64_t>()) {
        source -= before;
        if (source < 0) {
            source = skipped - 1 - source;
        } else if (source >= size) {
            source = (2 * size) - 1 - skipped - source;
        }
    }
    return sources;
}

void mirrorPad(Context& context) {
    Tensor x = context.take(0);
    const auto [before, after] = marginsOf(context.input(1), x.rank());
    for (int axis = x.rank() - 1; axis >= 0; --axis) {
        if (before[axis] > 0 || after[axis] > 0) {
            x = gather(x, mirrorSources(context, x.dim(axis), before[axis], after[axis]), axis);
        }
    }
    context.setOutput(0, std::move(x));
}

void mirrorPadGrad(Context& context) {
    Tensor x = context.take(0);
    const auto [before, after] = marginsOf(context.input(1), x.rank());
    for (int axis = 0; axis < x.rank(); ++axis) {
        const Dims dims = x.dims();
        const std::int64_t size = dims[axis] - checkedSum(before[axis], after[axis]);
        if (size == dims[axis]) {
            continue;
        }
        const Tensor sources = mirrorSources(context, size, before[axis], after[axis]);
        const Dims blocks{dims.slice(0, axis).count(), dims[axis], dims.slice(axis + 1).count()};
        const Tensor rows = transpose(x.reshaped(blocks), {1, 0, 2});
        Tensor sums = Tensor::zeros(x.type(), rows.dims().with(0, size));
        scatterRows(ScatterOp::Add, sums, sources, rows);
        x = transpose(sums, {1, 0, 2}).reshaped(dims.with(axis, size));
    }
    context.setOutput(0, std::move(x));
}

void transposeOp(Context& context) { context.setOutput(0, transpose(context.input(0), context.input(1, 1).toDims())); }

void conjugateTranspose(Context& context) {
    Tensor result = transpose(context.input(0), context.input(1, 1).toDims());
    context.setOutput(0, isComplex(result.type()) ? unary(UnaryOp::Conj, result) : result);
}

void reverseByMask(Context& context) {
    const Tensor& x = context.input(0);
    requireDims(context.input(1), {x.rank()}, "dims");
    Dims axes;
    for (int axis = 0; axis < x.rank(); ++axis) {
        if (context.input(1).data<bool>()[axis]) {
            axes.append(axis);
        }
    }
    context.setOutput(0, reverse(x, axes));
}

void reverseSequence(Context& context) {
    const Tensor& x = context.input(0);
    const int batchAxis = normalizeAxis(context.attr("batch_dim").asInt(), x.rank());
    const int timeAxis = normalizeAxis(context.attr("seq_dim").asInt(), x.rank());
    require(batchAxis != timeAxis, "batch_dim and seq_dim must differ");
    requireDims(context.input(1), {x.dim(batchAxis)}, "seq_lengths");
    const Dims strides = x.dims().strides();
    Tensor result = x.clone();
    std::int64_t offset = 0;
    for (const std::int64_t length : context.input(1).toIntegers()) {
        require(length >= 0 && length <= x.dim(timeAxis), "the length ", length, " is not in [0, ", x.dim(timeAxis),
                "]");
        const Layout backwards{offset + ((length - 1) * strides[timeAxis]), strides.with(timeAxis, -strides[timeAxis])};
        copyBox(x.dims().with(batchAxis, 1).with(timeAxis, length), result, {offset, strides}, x, backwards);
        offset += strides[batchAxis];
    }
    context.setOutput(0, std::move(result));
}

void roll(Context& context) {
    Tensor x = context.take(0);
    requireDims(context.input(2), context.input(1).dims(), "axis");
    const Dims shifts = context.input(1).toDims();
    const Dims axes = context.input(2).toDims();
    for (int i = 0; i < axes.rank(); ++i) {
        const int axis = normalizeAxis(axes[i], x.rank());
        const std::int64_t size = x.dim(axis);
        const std::int64_t moved = size > 0 ? ((shifts[i] % size) + size) % size : 0;
        x = concatenate(std::array{sliceAxis(x, axis, size - moved, moved), sliceAxis(x, axis, 0, size - moved)}, axis);
    }
    context.setOutput(0, std::move(x));
}

} // namespace

void registerLayoutOps(Registry& registry) {
    registry.beginFamily("Joining, slicing and padding");
    registry.add("Concat", types::all, concatV1);
    registry.add("ConcatV2", types::all, concatV2);
    registry.add("ConcatOffset", types::indices, concatOffset, "shape_type");
    registry.add("Pack", types::all,
                 [](Context& context) { context.setOutput(0, stack(context.inputs, context.attr("axis").asInt())); });
    registry.add("Unpack", types::all, unpack);
    registry.add("Split", types::all, split);
    registry.add("SplitV", types::all, splitV);
    registry.add("Slice", types::all, sliceOp);
    registry.add("StridedSlice", types::all, stridedSlice);
    registry.add("StridedSliceGrad", types::all, stridedSliceGrad);
    registry.add("TensorStridedSliceUpdate", types::all, stridedSliceUpdate);
    registry.add("Tile", types::all, tile);
    registry.add("BroadcastTo", types::all, [](Context& context) {
        context.setOutput(0, broadcastTo(context.input(0), context.input(1).toDims()));
    });
    registry.add("Pad", types::all, padOp);
    registry.add("PadV2", types::all, padOp);
    registry.add("MirrorPad", types::all, mirrorPad);
    registry.add("MirrorPadGrad", types::numbers, mirrorPadGrad);
    registry.add("Transpose", types::all, transposeOp);
    registry.add("ConjugateTranspose", types::all, conjugateTranspose);
    registry.add("Reverse", types::all, reverseByMask);
    registry.add("ReverseV2", types::all, [](Context& context) {
        context.setOutput(0, reverse(context.input(0), context.input(1, 1).toDims()));
    });
    registry.add("ReverseSequence", types::all, reverseSequence);
    registry.add("Roll", types::all, roll);
}

} // namespace jitscope::kernels
