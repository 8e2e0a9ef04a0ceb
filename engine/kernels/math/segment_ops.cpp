#include "engine/kernels/core/cast.h"
#include "engine/kernels/core/indexing.h"
#include "engine/kernels/core/integers.h"
#include "engine/kernels/core/movement.h"
#include "engine/kernels/core/reduce.h"
#include "engine/kernels/families.h"
#include "engine/kernels/registry.h"

#include <algorithm>
#include <limits>

namespace jitscope::kernels {
namespace {

enum class Average : std::uint8_t { None, Mean, RootOfCount };

ScatterOp scatterOpOf(Reduction reduction) {
    switch (reduction) {
    case Reduction::Prod:
        return ScatterOp::Mul;
    case Reduction::Max:
        return ScatterOp::SegmentMax;
    case Reduction::Min:
        return ScatterOp::SegmentMin;
    default:
        return ScatterOp::Add;
    }
}

/// Combines the rows of `data` that have the same id, starting from the scalar `initial`.
Tensor reduceSegments(Reduction reduction, const Tensor& data, const Tensor& ids, std::int64_t count,
                      const Tensor& initial) {
    require(data.rank() >= ids.rank() && data.dims().slice(0, ids.rank()) == ids.dims(), "the shape ", data.dims(),
            " of the data does not start with the shape ", ids.dims(), " of the segment ids");
    Tensor result = broadcastTo(widened(initial), Dims{count} + data.dims().slice(ids.rank()));
    scatterRows(scatterOpOf(reduction), result, ids, widened(data));
    return result;
}

/// The number of rows in each segment, shaped to broadcast against results of the given rank.
Tensor segmentSizes(const Tensor& ids, std::int64_t count, int rank) {
    Tensor sizes = Tensor::zeros(DataType::Int64, {count});
    scatterRows(ScatterOp::Add, sizes, ids, integerScalar(DataType::Int64, 1));
    return sizes.reshaped(Dims::filled(rank, 1).with(0, count));
}

Tensor averaged(Average average, Tensor sums, const Tensor& sizes) {
    if (average == Average::None) {
        return sums;
    }
    const Tensor divisor = cast(binary(BinaryOp::Maximum, sizes, 1), sums.type());
    return std::move(sums) / (average == Average::Mean ? divisor : unary(UnaryOp::Sqrt, divisor));
}

/// One more than the last of ids that must be in order.
std::int64_t sortedSegmentCount(const Tensor& ids) {
    const std::vector<std::int64_t> values = ids.toIntegers();
    require(std::ranges::is_sorted(values), "segment ids are not increasing");
    require(values.empty() || values.front() >= 0, "segment ids must be >= 0");
    return values.empty() ? 0 : checkedSum(values.back(), 1);
}

template <Reduction Kind> void sortedSegments(Context& context) {
    const Tensor& data = context.input(0);
    const Tensor& ids = context.input(1, 1);
    const std::int64_t count = sortedSegmentCount(ids);
    const Tensor initial = identityOf(Kind == Reduction::Mean ? Reduction::Sum : Kind, data.type());
    Tensor result = reduceSegments(Kind, data, ids, count, initial);
    if (Kind == Reduction::Mean) {
        result = averaged(Average::Mean, std::move(result), segmentSizes(ids, count, data.rank()));
    } else if (Kind == Reduction::Max || Kind == Reduction::Min) {
        const Tensor isEmpty = binary(BinaryOp::Equal, segmentSizes(ids, count, data.rank()), 0);
        result = select(isEmpty, Tensor::zeros(result.type(), {}), result);
    }
    context.setOutput(0, cast(std::move(result), data.type()));
}

template <Reduction Kind> void unsortedSegments(Context& context) {
    const Tensor& data = context.input(0);
    const std::int64_t count = context.input(2).toInteger();
    require(count >= 0, "num_segments must not be negative, but is ", count);
    // Rows with a negative id are dropped: they go to one more segment, which is cut off.
    Tensor ids = cast(context.input(1), DataType::Int64);
    ids.makeExclusive();
    for (std::int64_t& id : ids.mutableValues<std::int64_t>()) {
        require(id < count, "the segment id ", id, " is out of range [0, ", count, ")");
        id = id < 0 ? count : id;
    }
    const Tensor initial = finiteIdentityOf(Kind, data.type());
    context.setOutput(0,
                      cast(reduceSegments(Kind, data, ids, checkedSum(count, 1), initial).rows(0, count), data.type()));
}

template <Average Kind> void sparseSegments(Context& context) {
    const Tensor rows = gather(context.input(0), context.input(1, 1));
    const Tensor& ids = context.input(2, 1);
    const std::int64_t used = sortedSegmentCount(ids);
    const std::int64_t count = context.inputCount() > 3 ? context.input(3).toInteger() : used;
    Tensor sums = reduceSegments(Reduction::Sum, rows, ids, count, Tensor::zeros(rows.type(), {}));
    context.setOutput(0, cast(averaged(Kind, std::move(sums), segmentSizes(ids, count, rows.rank())), rows.type()));
}

template <Average Kind> void sparseSegmentsGrad(Context& context) {
    const Tensor& gradient = context.input(0);
    requireMinimumRank(gradient, 1, "the gradient");
    const Tensor& ids = context.input(2, 1);
    const Tensor shares = averaged(Kind, widened(gradient), segmentSizes(ids, gradient.dim(0), gradient.rank()));
    Tensor rows = context.input(1, 1);
    std::int64_t count = context.input(3).toInteger();
    if (context.outputCount() > 1) {
        // The second version gives only the rows that were used, of a table that may be huge.
        std::vector<std::int64_t> places = rows.toIntegers();
        std::vector<std::int64_t> used = places;
        std::ranges::sort(used);
        used.erase(std::ranges::unique(used).begin(), used.end());
        require(used.empty() || (used.front() >= 0 && used.back() < count), "an index is out of range [0, ", count,
                ")");
        for (std::int64_t& place : places) {
            place = std::ranges::lower_bound(used, place) - used.begin();
        }
        context.setOutput(1, integerVector(rows.type(), used));
        rows = integerVector(DataType::Int64, places);
        count = std::ssize(used);
    }
    const Tensor sums =
        reduceSegments(Reduction::Sum, gather(shares, ids), rows, count, Tensor::zeros(gradient.type(), {}));
    context.setOutput(0, cast(sums, gradient.type()));
}

/// Counts each value in the row that `rowOf` gives for its position. The last two inputs are the size and the weights.
template <typename RowOf>
Tensor countByRow(const Context& context, const Tensor& values, std::int64_t rows, const RowOf& rowOf) {
    const Tensor& weights = context.input(context.inputCount() - 1);
    const std::int64_t size = context.input(context.inputCount() - 2, 0).toInteger();
    require(size >= 0, "size must not be negative, but is ", size);
    // Values past the size go to one more bin, which is cut off.
    const Dims bins{rows, checkedSum(size, 1)};
    Tensor counts = Tensor::zeros(wideType(weights.type()), {bins.count()});
    std::vector<std::int64_t> places = values.toIntegers();
    for (std::int64_t i = 0; i < values.size(); ++i) {
        require(places[i] >= 0, "the values must not be negative, but one is ", places[i]);
        const std::int64_t row = rowOf(i);
        require(row >= 0 && row < rows, "value ", i, " lies outside the ", rows, " rows");
        places[i] = std::min(places[i], size) + (row * bins[1]);
    }
    const bool isBinary = context.attr("binary_output").isTrue();
    const Tensor updates =
        weights.empty() || isBinary ? scalarOf(counts.type(), 1) : widened(weights).reshaped({values.size()});
    scatterRows(isBinary ? ScatterOp::Assign : ScatterOp::Add, counts, integerVector(DataType::Int64, places), updates);
    return cast(sliceAxis(counts.reshaped(bins), 1, 0, size), weights.type());
}

/// DenseBincount counts each row of a matrix apart; Bincount counts all its values together.
template <bool ByRow> void bincount(Context& context) {
    const Tensor& values = context.input(0);
    const bool hasRows = ByRow && values.rank() == 2;
    const Tensor counts = countByRow(context, values, hasRows ? values.dim(0) : 1,
                                     [&](std::int64_t i) { return hasRows ? i / values.dim(1) : 0; });
    context.setOutput(0, hasRows ? counts : counts.row(0));
}

void sparseBincount(Context& context) {
    const Tensor& values = context.input(1, 1);
    const Dims dims = context.input(2, 1).toDims();
    require(dims.rank() == 1 || dims.rank() == 2, "cannot count in a sparse tensor of the shape ", dims);
    requireDims(context.input(0), {values.size(), dims.rank()}, "the indices");
    const bool hasRows = dims.rank() == 2;
    const auto* const indices = context.input(0).data<std::int64_t>();
    const Tensor counts = countByRow(context, values, hasRows ? dims[0] : 1,
                                     [&](std::int64_t i) { return hasRows ? indices[2 * i] : 0; });
    context.setOutput(0, hasRows ? counts : counts.row(0));
}

void raggedBincount(Context& context) {
    const std::vector<std::int64_t> splits = context.input(0, 1).toIntegers();
    const Tensor& values = context.input(1);
    require(!splits.empty() && splits.front() == 0 && splits.back() == values.size() && std::ranges::is_sorted(splits),
            "the splits must ascend from 0 to the number of values");
    context.setOutput(0, countByRow(context, values, std::ssize(splits) - 1, [&](std::int64_t i) {
                          return std::ranges::upper_bound(splits, i) - splits.begin() - 1;
                      }));
}

} // namespace

void registerSegmentOps(Registry& registry) {
    registry.beginFamily("Segments");
    registry.add("SegmentSum", types::numbers, sortedSegments<Reduction::Sum>);
    registry.add("SegmentMean", types::numbers, sortedSegments<Reduction::Mean>);
    registry.add("SegmentProd", types::numbers, sortedSegments<Reduction::Prod>);
    registry.add("SegmentMax", types::reals, sortedSegments<Reduction::Max>);
    registry.add("SegmentMin", types::reals, sortedSegments<Reduction::Min>);
    registry.add("UnsortedSegmentSum", types::numbers, unsortedSegments<Reduction::Sum>);
    registry.add("UnsortedSegmentProd", types::numbers, unsortedSegments<Reduction::Prod>);
    registry.add("UnsortedSegmentMax", types::reals, unsortedSegments<Reduction::Max>);
    registry.add("UnsortedSegmentMin", types::reals, unsortedSegments<Reduction::Min>);
    registry.add("SparseSegmentSum", types::reals, sparseSegments<Average::None>);
    registry.add("SparseSegmentSumWithNumSegments", types::reals, sparseSegments<Average::None>);
    registry.add("SparseSegmentSumGrad", types::floats, sparseSegmentsGrad<Average::None>);
    registry.add("SparseSegmentMean", types::floats, sparseSegments<Average::Mean>);
    registry.add("SparseSegmentMeanWithNumSegments", types::floats, sparseSegments<Average::Mean>);
    registry.add("SparseSegmentMeanGrad", types::floats, sparseSegmentsGrad<Average::Mean>);
    registry.add("SparseSegmentSqrtN", types::floats, sparseSegments<Average::RootOfCount>);
    registry.add("SparseSegmentSqrtNWithNumSegments", types::floats, sparseSegments<Average::RootOfCount>);
    registry.add("SparseSegmentSqrtNGrad", types::floats, sparseSegmentsGrad<Average::RootOfCount>);
    registry.add("SparseSegmentSumGradV2", types::floats, sparseSegmentsGrad<Average::None>);
    registry.add("SparseSegmentMeanGradV2", types::floats, sparseSegmentsGrad<Average::Mean>);
    registry.add("SparseSegmentSqrtNGradV2", types::floats, sparseSegmentsGrad<Average::RootOfCount>);
    registry.add("SparseBincount", types::numbers, sparseBincount);
    registry.add("RaggedBincount", types::numbers, raggedBincount);
    registry.add("Bincount", types::numbers, bincount<false>);
    registry.add("DenseBincount", types::numbers, bincount<true>);
}

} // namespace jitscope::kernels
