#include "engine/kernels/core/cast.h"
#include "engine/kernels/core/elementwise.h"
#include "engine/kernels/core/indexing.h"
#include "engine/kernels/core/integers.h"
#include "engine/kernels/core/movement.h"
#include "engine/kernels/core/reduce.h"
#include "engine/kernels/families.h"
#include "engine/kernels/registry.h"

#include <algorithm>

namespace jitscope::kernels {
namespace {

/// The row-major position of each entry of a sparse tensor.
std::vector<std::int64_t> positionsOf(const Tensor& indices, const Dims& dims) {
    requireRank(indices, 2, "the indices");
    require(indices.dim(1) == dims.rank(), "indices of the shape ", indices.dims(), " do not fit the shape ", dims);
    static_cast<void>(dims.count());
    requireRoom(indices.dim(0), sizeof(std::int64_t), "a sparse tensor");
    const std::vector<std::int64_t> coordinates = indices.toIntegers();
    std::vector<std::int64_t> positions;
    for (std::int64_t entry = 0; entry < indices.dim(0); ++entry) {
        std::int64_t position = 0;
        for (int axis = 0; axis < dims.rank(); ++axis) {
            const std::int64_t coordinate = coordinates[(entry * dims.rank()) + axis];
            if (coordinate < 0 || coordinate >= dims[axis]) {
                fail("indices[", entry, "] = ", indices.row(entry).toDims(), " is out of bounds for the shape ", dims);
            }
            position = (position * dims[axis]) + coordinate;
        }
        positions.push_back(position);
    }
    return positions;
}

Tensor columnOf(const Tensor& matrix, int column) { return sliceAxis(matrix, 1, column, 1).reshaped({matrix.dim(0)}); }

void sparseToDense(Context& context) {
    const Tensor& given = context.input(0);
    const Dims dims = context.input(1, 1).toDims();
    const std::vector<std::int64_t> positions =
        positionsOf(given.rank() < 2 ? given.reshaped({given.size(), 1}) : given, dims);
    if (context.attr("validate_indices").isTrue()) {
        const auto wrong = std::ranges::adjacent_find(positions, std::greater_equal());
        if (wrong != positions.end()) {
            fail("indices[", wrong - positions.begin() + 1, "] is ",
                 wrong[0] == wrong[1] ? "repeated" : "out of order");
        }
    }
    Tensor result = broadcastTo(context.input(3, 0), {dims.count()});
    scatterRows(ScatterOp::Assign, result, integerVector(DataType::Int64, positions), context.input(2));
    context.setOutput(0, result.reshaped(dims));
}

void sparseReshape(Context& context) {
    const Dims from = context.input(1, 1).toDims();
    Dims to = context.input(2, 1).toDims();
    if (const auto* open = std::ranges::find(to, -1); open != to.end()) {
        const auto axis = static_cast<int>(open - to.begin());
        to[axis] = from.count() / std::max<std::int64_t>(to.with(axis, 1).count(), 1);
    }
    require(to.count() == from.count(), "cannot reshape a sparse tensor from ", from, " to ", to);
    const Tensor positions = integerVector(DataType::Int64, positionsOf(context.input(0), from));
    const Tensor sizes = integerVector(DataType::Int64, to);
    const Tensor steps = positions.reshaped({positions.size(), 1}) / integerVector(DataType::Int64, to.strides());
    context.setOutput(0, binary(BinaryOp::FloorMod, steps, sizes));
    context.setOutput(1, sizes);
}

void sparseReorder(Context& context) {
    const std::vector<std::int64_t> positions = positionsOf(context.input(0), context.input(2, 1).toDims());
    requireDims(context.input(1), {std::ssize(positions)}, "the values");
    Tensor order = positionsUpTo(std::ssize(positions));
    std::ranges::sort(order.mutableValues<std::int64_t>(),
                      [&](auto a, auto b) { return std::pair(positions[a], a) < std::pair(positions[b], b); });
    context.setOutput(0, gather(context.input(0), order));
    context.setOutput(1, gather(context.input(1), order));
}

void sparseFillEmptyRows(Context& context) {
    const Tensor& indices = context.input(0, 2);
    const Dims dims = context.input(2, 1).toDims();
    requireDims(indices, {context.input(1, 1).size(), dims.rank()}, "the indices");
    const Tensor rows = columnOf(indices, 0);
    Tensor counts = Tensor::zeros(DataType::Int64, {dims[0]});
    scatterRows(ScatterOp::Add, counts, rows, integerScalar(DataType::Int64, 1));

    std::vector<std::int64_t> rowOfEntry;
    std::vector<std::int64_t> nextInRow;
    for (const std::int64_t count : counts.values<std::int64_t>()) {
        nextInRow.push_back(std::ssize(rowOfEntry));
        rowOfEntry.insert(rowOfEntry.end(), std::max<std::int64_t>(count, 1), std::ssize(nextInRow) - 1);
    }
    Tensor places = rows.clone();
    for (std::int64_t& place : places.mutableValues<std::int64_t>()) {
        place = nextInRow[place]++;
    }
    const std::int64_t entries = std::ssize(rowOfEntry);
    Tensor filled =
        pad(integerVector(DataType::Int64, rowOfEntry).reshaped({entries, 1}), {0, 0}, {0, dims.rank() - 1});
    Tensor values = broadcastTo(context.input(3, 0), {entries});
    scatterRows(ScatterOp::Assign, filled, places, indices);
    scatterRows(ScatterOp::Assign, values, places, context.input(1));
    context.setOutput(0, std::move(filled));
    context.setOutput(1, std::move(values));
    context.setOutput(2, binary(BinaryOp::Equal, counts, 0));
    context.setOutput(3, std::move(places));
}

/// The default value gets the gradients of all the entries that were added.
void sparseFillEmptyRowsBackwards(Context& context) {
    const Tensor& places = context.input(0, 1);
    Tensor added = context.input(1, 1);
    context.setOutput(0, gather(added, places));
    scatterRows(ScatterOp::Assign, added, places, Tensor::zeros(added.type(), {}));
    context.setOutput(1, reduce(Reduction::Sum, added, {0}));
}

void sparseTensorDenseMatMul(Context& context) {
    const Tensor& values = context.input(1, 1);
    requireDims(context.input(0), {values.size(), 2}, "a_indices");
    requireDims(context.input(2), {2}, "a_shape");
    const Dims dims = context.input(2).toDims();
    const int rowAxis = context.attr("adjoint_a").isTrue() ? 1 : 0;
    Tensor b = widened(context.input(3, 2));
    if (context.attr("adjoint_b").isTrue()) {
        b = unary(UnaryOp::Conj, transpose(b, {1, 0}));
    }
    require(b.dim(0) == dims[1 - rowAxis], "cannot multiply the shapes ", dims, " and ", context.input(3).dims());
    const Tensor factors = widened(rowAxis == 1 ? unary(UnaryOp::Conj, values) : values).reshaped({values.size(), 1});
    Tensor product = Tensor::zeros(b.type(), {dims[rowAxis], b.dim(1)});
    scatterRows(ScatterOp::Add, product, columnOf(context.input(0), rowAxis),
                gather(b, columnOf(context.input(0), 1 - rowAxis)) * factors);
    context.setOutput(0, cast(std::move(product), values.type()));
}

} // namespace

void registerSparseOps(Registry& registry) {
    registry.beginFamily("Sparse tensors");
    registry.add("SparseToDense", types::all, sparseToDense);
    registry.add("SparseReshape", {DataType::Int64}, sparseReshape);
    registry.add("SparseReorder", types::all, sparseReorder);
    registry.add("SparseFillEmptyRows", types::all, sparseFillEmptyRows);
    registry.add("SparseFillEmptyRowsGrad", types::numbers, sparseFillEmptyRowsBackwards);
    registry.add("SparseTensorDenseMatMul", types::numbers, sparseTensorDenseMatMul);
}

} // namespace jitscope::kernels
