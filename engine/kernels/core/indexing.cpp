#include "engine/kernels/core/indexing.h"

#include "engine/graph/tensors/text_size.h"
#include "engine/kernels/core/cast.h"
#include "engine/kernels/core/checks.h"
#include "engine/kernels/core/loops.h"
#include "engine/kernels/core/movement.h"
#include "engine/kernels/core/parallel.h"

#include <array>

namespace jitscope::kernels {
namespace {

/// The indices as int64, each checked against the limit.
Tensor checkedRows(const Tensor& indices, std::int64_t limit) {
    require(isInteger(indices.type()), "indices must be integers, not ", indices.type());
    Tensor rows = cast(indices, DataType::Int64);
    std::int64_t position = 0;
    for (const std::int64_t row : rows.values<std::int64_t>()) {
        require(row >= 0 && row < limit, "indices[", position, "] = ", row, " is not in [0, ", limit, ")");
        ++position;
    }
    return rows;
}

/// The last axis of `indices` holds coordinates in the first axes of `dims`. Gives each as one row number.
Tensor rowsOfCoordinates(const Tensor& indices, const Dims& dims) {
    requireMinimumRank(indices, 1, "indices");
    require(indices.dims().back() <= dims.rank(), "indices of the shape ", indices.dims(),
            " have more coordinates than the shape ", dims, " has axes");
    const auto depth = static_cast<int>(indices.dims().back());
    const Tensor wide = cast(indices, DataType::Int64);
    const std::int64_t* coordinates = wide.data<std::int64_t>();
    Tensor rows = Tensor::zeros(DataType::Int64, indices.dims().slice(0, indices.rank() - 1));
    std::int64_t position = 0;
    for (std::int64_t& row : rows.mutableValues<std::int64_t>()) {
        for (int axis = 0; axis < depth; ++axis) {
            if (coordinates[axis] < 0 || coordinates[axis] >= dims[axis]) {
                fail("indices[", position, "] = ", Dims(std::span(coordinates, coordinates + depth)),
                     " does not index into the shape ", dims);
            }
            row = (row * dims[axis]) + coordinates[axis];
        }
        coordinates += depth;
        ++position;
    }
    return rows;
}

/// The operands are those of takeRows().
void checkTakenText(const Tensor& source, const Tensor& rows) {
    double bytes = 0;
    for (std::int64_t batch = 0; batch < source.dim(0); ++batch) {
        const Tensor wanted = rows.row(batch);
        for (std::int64_t outer = 0; outer < source.dim(1); ++outer) {
            const Tensor plane = source.row(batch).row(outer);
            for (const std::int64_t row : wanted.values<std::int64_t>()) {
                bytes += textBytes(plane.row(row));
            }
        }
    }
    checkTextBytes(bytes);
}

/// From [batch, outer, limit, inner] and rows [batch, count], makes [batch, outer, count, inner].
Tensor takeRows(const Tensor& source, const Tensor& rows) {
    const std::int64_t count = rows.dim(1);
    Tensor result(source.type(), source.dims().with(2, count));
    if (result.empty()) {
        return result;
    }
    const std::int64_t inner = source.dim(3);
    const std::size_t rowBytes = inner * elementSize(source.type());
    const std::int64_t* wanted = rows.data<std::int64_t>();
    std::byte* out = result.mutableBytes();
    if (source.type() == DataType::String) {
        checkTakenText(source, rows);
    }
    parallelFor(result.size() / inner, inner + 8, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t i = begin; i < end;) {
            const std::int64_t plane = i / count;
            const std::int64_t* batchRows = wanted + (plane / source.dim(1) * count);
            const std::byte* in = source.bytes() + (plane * source.dim(2) * rowBytes);
            for (std::int64_t k = i % count; k < count && i < end; ++k, ++i) {
                copyElements(source.type(), out + (i * rowBytes), in + (batchRows[k] * rowBytes), inner);
            }
        }
    });
    return result;
}

BinaryOp binaryOpOf(ScatterOp op) {
    using enum BinaryOp;
    constexpr std::array ops{Add, Sub, Mul, Div, AtMost, AtLeast, AtMost, AtLeast};
    return ops.at(static_cast<std::size_t>(op) - static_cast<std::size_t>(ScatterOp::Add));
}

/// `updates` has a run of `inner` elements for each of the checked rows.
void updateRows(ScatterOp op, Tensor& target, const Tensor& rows, const Tensor& updates, std::int64_t inner) {
    requireSameType(target, updates);
    if (updates.empty()) {
        return;
    }
    const DataType type = target.type();
    const DataType computed = op == ScatterOp::Assign ? type : loopType(type);
    const BinaryLoop loop = op == ScatterOp::Assign ? nullptr : binaryLoop(binaryOpOf(op), computed);
    const bool updateComesFirst = op >= ScatterOp::SegmentMin;
    const auto combine = [&](std::byte* row, const std::byte* update) {
        loop(row, updateComesFirst ? update : row, updateComesFirst ? row : update, inner);
    };
    const Tensor values = cast(updates, computed);
    Tensor wideRow = computed != type ? Tensor(computed, {inner}) : Tensor();
    target.makeExclusive();
    std::byte* out = target.mutableBytes();
    const std::byte* in = values.bytes();
    const std::size_t targetRowBytes = inner * elementSize(type);
    const std::size_t valueRowBytes = inner * elementSize(computed);
    for (const std::int64_t index : rows.values<std::int64_t>()) {
        std::byte* row = out + (index * targetRowBytes);
        if (loop == nullptr) {
            copyElements(type, row, in, inner);
        } else if (!wideRow) {
            combine(row, in);
        } else {
            castElements(computed, wideRow.mutableBytes(), type, row, inner);
            combine(wideRow.mutableBytes(), in);
            castElements(type, row, computed, wideRow.bytes(), inner);
        }
        in += valueRowBytes;
    }
}

} // namespace

Tensor gather(const Tensor& params, const Tensor& indices, std::int64_t axis, std::int64_t batchDims) {
    const int along = normalizeAxis(axis, params.rank());
    const std::int64_t batchAxes = batchDims < 0 ? batchDims + indices.rank() : batchDims;
    require(batchAxes >= 0 && batchAxes <= indices.rank() && batchAxes <= along, "batch_dims = ", batchDims,
            " does not fit axis ", along, " and indices of the shape ", indices.dims());
    const auto batchRank = static_cast<int>(batchAxes);
    const Dims& dims = params.dims();
    const Dims batch = dims.slice(0, batchRank);
    require(indices.dims().slice(0, batchRank) == batch, "the batch sizes of ", dims, " and ", indices.dims(),
            " differ");
    const Dims taken = indices.dims().slice(batchRank);
    const Dims resultDims = dims.slice(0, along) + taken + dims.slice(along + 1);
    if (resultDims.count() == 0) {
        return {params.type(), resultDims};
    }
    const Tensor source = params.reshaped(
        {batch.count(), dims.slice(batchRank, along).count(), dims[along], dims.slice(along + 1).count()});
    return takeRows(source, checkedRows(indices, dims[along]).reshaped({batch.count(), taken.count()}))
        .reshaped(resultDims);
}

Tensor gatherNd(const Tensor& params, const Tensor& indices) {
    const Tensor rows = rowsOfCoordinates(indices, params.dims());
    const auto depth = static_cast<int>(indices.dims().back());
    const Dims inner = params.dims().slice(depth);
    const Tensor source = params.reshaped({1, 1, params.dims().slice(0, depth).count(), inner.count()});
    return takeRows(source, rows.reshaped({1, rows.size()})).reshaped(rows.dims() + inner);
}

void scatterRows(ScatterOp op, Tensor& target, const Tensor& indices, const Tensor& updates) {
    requireMinimumRank(target, 1, "the target");
    const Dims inner = target.dims().slice(1);
    const Dims wanted = indices.dims() + inner;
    if (updates.rank() > 0) {
        requireDims(updates, wanted, "updates");
    }
    updateRows(op, target, checkedRows(indices, target.dim(0)), broadcastTo(updates, wanted), inner.count());
}

void scatterNd(ScatterOp op, Tensor& target, const Tensor& indices, const Tensor& updates) {
    // TensorFlow reads a vector as one coordinate for each update when it cannot be a single position.
    const bool isList = indices.rank() == 1 && updates.rank() == target.rank() && updates.rank() > 0;
    const Tensor coordinates = isList ? indices.reshaped({indices.size(), 1}) : indices;
    const Tensor rows = rowsOfCoordinates(coordinates, target.dims());
    const Dims inner = target.dims().slice(static_cast<int>(coordinates.dims().back()));
    requireDims(updates, rows.dims() + inner, "updates");
    updateRows(op, target, rows, updates, inner.count());
}

} // namespace jitscope::kernels
