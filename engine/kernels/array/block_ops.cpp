#include "engine/kernels/core/image_format.h"
#include "engine/kernels/core/integers.h"
#include "engine/kernels/core/movement.h"
#include "engine/kernels/core/strided_walk.h"
#include "engine/kernels/families.h"
#include "engine/kernels/registry.h"

namespace jitscope::kernels {
namespace {

std::int64_t blockSizeOf(const Context& context) {
    const std::int64_t size = context.attr("block_size").asInt();
    require(size > 1, "block_size must be greater than 1, but is ", size);
    return size;
}

/// The ops that end in ND take the block as an input; the older ones have a square one as an attribute.
Dims blockOf(const Context& context) {
    const Dims block = context.inputCount() == 3 ? context.input(1, 1).toDims() : Dims::filled(2, blockSizeOf(context));
    require(block.count() > 0, "the block ", block, " must not be empty");
    requireMinimumRank(context.input(0), 1 + block.rank(), "the input");
    return block;
}

/// Margins for the axes of the block, with none for the others.
Margins spatialMargins(const Context& context, const Dims& block) {
    const Margins given = marginsOf(context.input(context.inputCount() - 1), block.rank());
    const Dims rest = Dims::filled(context.input(0).rank() - 1 - block.rank(), 0);
    return {Dims{0} + given.before + rest, Dims{0} + given.after + rest};
}

/// The elements of a padded image in the order of its batched form: the place in the block, the image, the block.
SliceGeometry batchedOrder(const Dims& image, const Dims& block) {
    const Dims strides = image.strides();
    SliceGeometry order{.box = block + image.slice(0, 1), .resultDims = image};
    order.layout.strides = strides.slice(1, 1 + block.rank()) + strides.slice(0, 1);
    order.resultDims[0] = checkedProduct(image[0], block.count());
    for (int axis = 1; axis <= block.rank(); ++axis) {
        require(image[axis] % block[axis - 1] == 0, "the padded shape ", image, " is not divisible by the block ",
                block);
        order.resultDims[axis] /= block[axis - 1];
        order.box.append(order.resultDims[axis]);
        order.layout.strides.append(strides[axis] * block[axis - 1]);
    }
    order.box.append(image.slice(1 + block.rank()).count());
    order.layout.strides.append(1);
    return order;
}

void spaceToBatch(Context& context) {
    const Dims block = blockOf(context);
    const Margins margins = spatialMargins(context, block);
    const Tensor padded = pad(context.input(0), margins.before, margins.after);
    context.setOutput(0, readSlice(padded, batchedOrder(padded.dims(), block)));
}

void batchToSpace(Context& context) {
    const Tensor& x = context.input(0);
    const Dims block = blockOf(context);
    const Margins crops = spatialMargins(context, block);
    require(x.dim(0) % block.count() == 0, "the batch of ", x.dim(0), " is not divisible by the block ", block);
    Dims dims = x.dims().with(0, x.dim(0) / block.count());
    Dims kept = dims;
    for (int axis = 1; axis <= block.rank(); ++axis) {
        dims[axis] = checkedProduct(dims[axis], block[axis - 1]);
        kept[axis] = dims[axis] - checkedSum(crops.before[axis], crops.after[axis]);
    }
    Tensor image(x.type(), dims);
    writeSlice(image, batchedOrder(dims, block), x);
    context.setOutput(0, slice(image, crops.before, kept));
}

void spaceToDepth(Context& context) {
    const ImageFormat format(context.node);
    const Tensor x = format.toChannelsLast(context.input(0, 4));
    const std::int64_t size = blockSizeOf(context);
    require(x.dim(1) % size == 0 && x.dim(2) % size == 0, "the shape ", x.dims(), " is not divisible by block_size ",
            size);
    const Dims blocks{x.dim(0), x.dim(1) / size, size, x.dim(2) / size, size, x.dim(3)};
    const Tensor moved = transpose(x.reshaped(blocks), {0, 1, 3, 2, 4, 5});
    const std::int64_t depth = checkedProduct(checkedProduct(size, size), x.dim(3));
    context.setOutput(0, format.fromChannelsLast(moved.reshaped({x.dim(0), blocks[1], blocks[3], depth})));
}

void depthToSpace(Context& context) {
    const ImageFormat format(context.node);
    const Tensor x = format.toChannelsLast(context.input(0, 4));
    const std::int64_t size = blockSizeOf(context);
    const std::int64_t area = checkedProduct(size, size);
    require(x.dim(3) % area == 0, "the depth ", x.dim(3), " is not divisible by ", area);
    const Dims blocks{x.dim(0), x.dim(1), x.dim(2), size, size, x.dim(3) / area};
    const Tensor moved = transpose(x.reshaped(blocks), {0, 1, 3, 2, 4, 5});
    const Dims image{x.dim(0), checkedProduct(x.dim(1), size), checkedProduct(x.dim(2), size), blocks[5]};
    context.setOutput(0, format.fromChannelsLast(moved.reshaped(image)));
}

/// The number of equal parts along each axis for XlaSplitND and XlaConcatND, and the padding at each axis's end.
struct Grid {
    Grid(const Context& context, std::string_view attr, int parts)
        : counts(context.attr(attr).asList().ints), padding(context.attr("paddings").asList().ints) {
        const int rank = context.input(0).rank();
        padding = padding.rank() > 0 ? padding : Dims::filled(rank, 0);
        require(counts.rank() == rank && padding.rank() == rank && counts.count() == parts && parts > 0, attr, " = ",
                counts, " does not fit ", parts, " parts of rank ", rank);
    }

    /// Its offset is that of a part inside the whole.
    [[nodiscard]] StridedBox<1> cornersOf(const Dims& whole, const Dims& part) const {
        StridedBox<1> corners{counts, {whole.strides()}};
        for (int axis = 0; axis < counts.rank(); ++axis) {
            corners.strides[0][axis] *= part[axis];
        }
        return corners;
    }

    Dims counts;
    Dims padding;
};

void splitGrid(Context& context) {
    const Grid grid(context, "num_splits", context.outputCount());
    const Tensor whole = pad(context.input(0), Dims::filled(grid.counts.rank(), 0), grid.padding);
    Dims part = whole.dims();
    for (int axis = 0; axis < part.rank(); ++axis) {
        require(part[axis] % grid.counts[axis] == 0, "the shape ", whole.dims(), " is not divisible by ", grid.counts);
        part[axis] /= grid.counts[axis];
    }
    const StridedBox<1> corners = grid.cornersOf(whole.dims(), part);
    StridedWalk<1> walk(corners, 0);
    for (int i = 0; i < context.outputCount(); ++i, walk.advance()) {
        context.setOutput(i, readSlice(whole, {part, {walk.offset(0), whole.dims().strides()}, part}));
    }
}

void joinGrid(Context& context) {
    const Grid grid(context, "num_concats", context.inputCount());
    const Dims part = context.input(0).dims();
    Dims dims = part;
    Dims kept = part;
    for (int axis = 0; axis < part.rank(); ++axis) {
        dims[axis] = checkedProduct(part[axis], grid.counts[axis]);
        require(grid.padding[axis] >= 0, "the paddings ", grid.padding, " must not be negative");
        kept[axis] = dims[axis] - grid.padding[axis];
    }
    Tensor whole(context.input(0).type(), dims);
    const StridedBox<1> corners = grid.cornersOf(dims, part);
    StridedWalk<1> walk(corners, 0);
    for (int i = 0; i < context.inputCount(); ++i, walk.advance()) {
        requireDims(context.input(i), part, "every part");
        writeSlice(whole, {part, {walk.offset(0), dims.strides()}, part}, context.input(i));
    }
    context.setOutput(0, slice(whole, Dims::filled(dims.rank(), 0), kept));
}

} // namespace

void registerBlockOps(Registry& registry) {
    registry.beginFamily("Blocks");
    registry.add("SpaceToBatch", types::all, spaceToBatch);
    registry.add("SpaceToBatchND", types::all, spaceToBatch);
    registry.add("BatchToSpace", types::all, batchToSpace);
    registry.add("BatchToSpaceND", types::all, batchToSpace);
    registry.add("SpaceToDepth", types::all, spaceToDepth);
    registry.add("DepthToSpace", types::all, depthToSpace);
    registry.add("XlaSplitND", types::all, splitGrid);
    registry.add("XlaConcatND", types::all, joinGrid);
}

} // namespace jitscope::kernels
