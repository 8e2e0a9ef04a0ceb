#include "engine/kernels/core/cast.h"
#include "engine/kernels/core/elementwise.h"
#include "engine/kernels/core/indexing.h"
#include "engine/kernels/core/integers.h"
#include "engine/kernels/core/movement.h"
#include "engine/kernels/families.h"
#include "engine/kernels/registry.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace jitscope::kernels {
namespace {

using Integers = std::vector<std::int64_t>;

/// For each ragged axis, from the outside in, where each of its rows starts among the rows of the next.
using NestedSplits = std::vector<Integers>;

void checkSplits(const NestedSplits& levels, const Tensor& values) {
    requireMinimumRank(values, 1, "the values");
    require(!levels.empty(), "a ragged tensor needs row splits");
    std::int64_t entries = values.dim(0);
    for (auto splits = levels.rbegin(); splits != levels.rend(); ++splits) {
        require(!splits->empty() && splits->front() == 0 && std::ranges::is_sorted(*splits) &&
                    splits->back() == entries,
                "row splits must rise from 0 to ", entries);
        entries = std::ssize(*splits) - 1;
    }
}

/// The first inputs are the splits, and the next is the values.
NestedSplits leadingSplits(const Context& context, int count) {
    NestedSplits levels;
    for (int i = 0; i < count; ++i) {
        levels.push_back(context.input(i, 1).toIntegers());
    }
    checkSplits(levels, context.input(count));
    return levels;
}

/// The partitions of RaggedTensorToTensor, each of which is either splits or a row number for each entry.
NestedSplits splitsOfPartitions(const Context& context) {
    NestedSplits levels;
    std::int64_t rows = 0;
    int input = 3;
    for (const std::string& kind : context.attr("row_partition_types").asList().strings) {
        const Tensor& partition = context.input(input++);
        if (kind == "FIRST_DIM_SIZE") {
            rows = partition.toInteger();
            continue;
        }
        Integers splits = partition.toIntegers();
        if (kind != "ROW_SPLITS") {
            require(kind == "VALUE_ROWIDS" && std::ranges::is_sorted(splits), "expected row splits or sorted row ids");
            Tensor counts = Tensor::zeros(DataType::Int64, {rows});
            scatterRows(ScatterOp::Add, counts, partition, integerScalar(DataType::Int64, 1));
            splits = pad(counts, {1}, {0}).toIntegers();
            std::partial_sum(splits.begin(), splits.end(), splits.begin());
        }
        rows = splits.empty() ? 0 : splits.back();
        levels.push_back(std::move(splits));
    }
    checkSplits(levels, context.input(1));
    return levels;
}

/// The smallest dense shape that holds the ragged axes and the one before them.
Dims boundsOf(const NestedSplits& levels) {
    Dims bounds{std::ssize(levels.front()) - 1};
    for (const Integers& splits : levels) {
        std::int64_t longest = 0;
        for (std::size_t row = 1; row < splits.size(); ++row) {
            longest = std::max(longest, splits[row] - splits[row - 1]);
        }
        bounds.append(longest);
    }
    return bounds;
}

/// The row-major position of each value in a dense shape; its count for the values that do not fit.
Tensor positionsIn(const Dims& dims, const NestedSplits& levels) {
    Tensor positions = positionsUpTo(std::ssize(levels.front()) - 1);
    const std::int64_t outside = dims.count();
    for (int axis = 1; axis < dims.rank(); ++axis) {
        const Integers& splits = levels[axis - 1];
        const std::int64_t rows = dims.slice(0, axis).count();
        Tensor next(DataType::Int64, {splits.back()});
        std::int64_t* out = next.mutableData<std::int64_t>();
        for (std::int64_t row = 0; row < positions.size(); ++row) {
            const std::int64_t parent = positions.data<std::int64_t>()[row];
            for (std::int64_t i = 0; i < splits[row + 1] - splits[row]; ++i) {
                *out++ = parent < rows && i < dims[axis] && outside > 0 ? (parent * dims[axis]) + i : outside;
            }
        }
        positions = std::move(next);
    }
    return positions;
}

void raggedToDense(Context& context) {
    const NestedSplits levels = splitsOfPartitions(context);
    const Tensor& values = context.input(1);
    const Dims inner = values.dims().slice(1);
    Dims outer = boundsOf(levels);
    // A scalar stands for a shape of unknown rank, and -1 for an unknown size.
    const Dims wanted = context.input(0).rank() > 0 ? context.input(0).toDims() : outer + inner;
    for (int axis = 0; axis < outer.rank(); ++axis) {
        outer[axis] = wanted[axis] >= 0 ? wanted[axis] : outer[axis];
    }
    require((outer + inner).fits(wanted.toShape()), "the shape ", wanted, " does not fit values of the shape ",
            values.dims());
    Tensor rows = broadcastTo(context.input(2), Dims{outer.count() + 1} + inner);
    scatterRows(ScatterOp::Assign, rows, positionsIn(outer, levels), values);
    context.setOutput(0, rows.rows(0, outer.count()).reshaped(outer + inner));
}

void raggedToSparse(Context& context) {
    const NestedSplits levels = leadingSplits(context, context.inputCount() - 1);
    const Tensor& values = context.input(context.inputCount() - 1);
    const Dims outer = boundsOf(levels);
    const Dims dims = outer + values.dims().slice(1);
    require(dims.count() >= values.size(), "the values do not fit the shape ", dims);
    const std::int64_t inner = values.dims().slice(1).count();
    const Tensor starts =
        positionsIn(outer, levels).reshaped({values.dim(0), 1}) * integerScalar(DataType::Int64, inner);
    const Tensor positions = (starts + positionsUpTo(inner)).reshaped({values.size(), 1});
    const Tensor sizes = integerVector(DataType::Int64, dims);
    context.setOutput(0, binary(BinaryOp::FloorMod, positions / integerVector(DataType::Int64, dims.strides()), sizes));
    context.setOutput(1, values.reshaped({values.size()}));
    context.setOutput(2, sizes);
}

void raggedGather(Context& context) {
    const NestedSplits levels = leadingSplits(context, context.inputCount() - 2);
    const Tensor& indices = context.input(context.inputCount() - 1);
    const DataType type = context.attr("Tsplits").asType();
    int output = 0;
    // The axes of the indices after the first become ragged axes with rows of one length.
    for (int axis = 1; axis < indices.rank(); ++axis) {
        const Tensor rows = positionsUpTo(indices.dims().slice(0, axis).count() + 1);
        context.setOutput(output++, cast(rows * integerScalar(DataType::Int64, indices.dim(axis)), type));
    }
    Integers taken = indices.toIntegers();
    for (const Integers& splits : levels) {
        Integers starts{0};
        Integers entries;
        for (const std::int64_t row : taken) {
            require(row >= 0 && row < std::ssize(splits) - 1, "the index ", row, " is not in [0, ", splits.size() - 1,
                    ")");
            starts.push_back(starts.back() + splits[row + 1] - splits[row]);
            requireRoom(starts.back(), sizeof(std::int64_t), "a ragged tensor");
            entries.resize(starts.back());
            std::iota(entries.end() - (splits[row + 1] - splits[row]), entries.end(), splits[row]);
        }
        context.setOutput(output++, integerVector(type, starts));
        taken = std::move(entries);
    }
    context.setOutput(output, gather(context.input(context.inputCount() - 2), integerVector(DataType::Int64, taken)));
}

void raggedRange(Context& context) {
    const Dims dims = broadcastDims(broadcastDims(context.input(0).dims(), context.input(1).dims()),
                                    broadcastDims(context.input(2).dims(), {1}));
    require(dims.rank() == 1, "the starts, limits and deltas must be scalars or vectors");
    const Tensor starts = broadcastTo(widened(context.input(0)), dims);
    const Tensor deltas = broadcastTo(widened(context.input(2)), dims);
    const DataType exact = isInteger(starts.type()) ? DataType::Float64 : starts.type();
    const Tensor lengths = (cast(context.input(1), exact) - cast(starts, exact)) / cast(deltas, exact);
    Integers splits{0};
    Integers rowOf;
    for (std::int64_t row = 0; row < dims[0]; ++row) {
        require(deltas.numberAt(row) != 0, "Requires delta != 0");
        require(lengths.numberAt(row) < 0x1p56, "the range is too long");
        splits.push_back(splits.back() + static_cast<std::int64_t>(std::ceil(std::max(lengths.numberAt(row), 0.0))));
        requireRoom(splits.back(), sizeof(std::int64_t), "a range");
        rowOf.resize(splits.back(), row);
    }
    const Tensor rows = integerVector(DataType::Int64, rowOf);
    const Tensor steps = positionsUpTo(rows.size()) - gather(integerVector(DataType::Int64, splits), rows);
    context.setOutput(0, integerVector(context.attr("Tsplits").asType(), splits));
    context.setOutput(
        1, cast((cast(steps, starts.type()) * gather(deltas, rows)) + gather(starts, rows), context.input(0).type()));
}

} // namespace

void registerRaggedOps(Registry& registry) {
    registry.beginFamily("Ragged tensors");
    registry.add("RaggedTensorToTensor", types::all, raggedToDense);
    registry.add("RaggedTensorToSparse", types::all, raggedToSparse);
    registry.add("RaggedGather", types::all, raggedGather, "Tvalues");
    registry.add("RaggedRange", types::floats | types::indices, raggedRange);
}

} // namespace jitscope::kernels
