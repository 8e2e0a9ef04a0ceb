#include "engine/kernels/core/cast.h"
#include "engine/kernels/core/dispatch.h"
#include "engine/kernels/core/elementwise.h"
#include "engine/kernels/core/indexing.h"
#include "engine/kernels/core/integers.h"
#include "engine/kernels/core/movement.h"
#include "engine/kernels/core/parallel.h"
#include "engine/kernels/core/reduce.h"
#include "engine/kernels/families.h"
#include "engine/kernels/registry.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <unordered_map>

namespace jitscope::kernels {
namespace {

/// Integers in the order of the values, so that one sort and one search serve every type. NaN is above infinity.
Tensor orderKeys(const Tensor& x) {
    if (x.type() == DataType::UInt64) {
        const Tensor topBit = integerScalar(DataType::Int64, std::numeric_limits<std::int64_t>::min());
        return binary(BinaryOp::BitwiseXor, x.reinterpreted(DataType::Int64, x.dims()), topBit);
    }
    if (!isFloating(x.type())) {
        return cast(x, DataType::Int64);
    }
    const Tensor wide = cast(x, DataType::Float64);
    Tensor keys(DataType::Int64, x.dims());
    std::ranges::transform(wide.values<double>(), keys.mutableData<std::int64_t>(), [](double value) {
        const auto size = std::bit_cast<std::int64_t>(std::abs(value));
        return std::isnan(value) ? std::numeric_limits<std::int64_t>::max() : (value < 0 ? -size : size);
    });
    return keys;
}

/// The first of equal values wins, and a NaN never does.
template <typename T> void findExtremes(const Tensor& x, bool wantsLargest, std::int64_t* out) {
    const std::int64_t length = x.dim(1);
    const std::int64_t inner = x.dim(2);
    const T* values = x.data<T>();
    parallelFor(x.dim(0) * inner, 2 * length, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t i = begin; i < end; ++i) {
            const T* line = values + (i / inner * length * inner) + (i % inner);
            T best = wantsLargest ? std::numeric_limits<T>::lowest() : std::numeric_limits<T>::max();
            out[i] = 0;
            for (std::int64_t k = 0; k < length; ++k) {
                if (wantsLargest ? line[k * inner] > best : line[k * inner] < best) {
                    best = line[k * inner];
                    out[i] = k;
                }
            }
        }
    });
}

template <bool WantsLargest> void argExtreme(Context& context) {
    const Tensor& x = context.input(0);
    const int axis = normalizeAxis(context.input(1).toInteger(), x.rank());
    require(x.dim(axis) > 0, "Reduction axis ", axis, " is empty in shape ", x.dims());
    const Dims outer = x.dims().slice(0, axis);
    const Dims inner = x.dims().slice(axis + 1);
    const Tensor lines =
        (isFloating(x.type()) ? widened(x) : orderKeys(x)).reshaped({outer.count(), x.dim(axis), inner.count()});
    Tensor result(DataType::Int64, outer + inner);
    dispatch<float, double, std::int64_t>(
        lines.type(), [&]<typename T>() { findExtremes<T>(lines, WantsLargest, result.mutableData<std::int64_t>()); });
    context.setOutput(0, cast(std::move(result), context.attr("output_type").asType()));
}

/// The positions of the k best entries along the last axis, best first, and the earlier of equal ones first.
Tensor bestPositions(const Tensor& x, std::int64_t k, bool wantsLargest) {
    requireMinimumRank(x, 1, "the input");
    const std::int64_t length = x.dims().back();
    require(k >= 0 && k <= length, "cannot take ", k, " of ", length, " entries");
    Tensor positions(DataType::Int64, x.dims().with(x.rank() - 1, k));
    const Tensor keys = orderKeys(x);
    std::int64_t* out = positions.mutableData<std::int64_t>();
    parallelFor(k > 0 ? x.size() / length : 0, 20 * length, [&](std::int64_t begin, std::int64_t end) {
        std::vector<std::pair<std::int64_t, std::int64_t>> order(static_cast<std::size_t>(length));
        for (std::int64_t row = begin; row < end; ++row) {
            const std::int64_t* line = keys.data<std::int64_t>() + (row * length);
            for (std::int64_t i = 0; i < length; ++i) {
                order[i] = {wantsLargest ? ~line[i] : line[i], i};
            }
            std::nth_element(order.begin(), order.begin() + k - 1, order.end());
            std::sort(order.begin(), order.begin() + k);
            for (std::int64_t i = 0; i < k; ++i) {
                out[(row * k) + i] = order[i].second;
            }
        }
    });
    return positions;
}

Tensor takeAlongLastAxis(const Tensor& x, const Tensor& positions) { return gather(x, positions, -1, x.rank() - 1); }

void topK(Context& context) {
    const std::int64_t k = context.input(1, 0).toInteger();
    const Tensor positions = bestPositions(context.input(0), k, true);
    context.setOutput(0, takeAlongLastAxis(context.input(0), positions));
    context.setOutput(1, cast(positions, context.attr("index_type").asType()));
}

/// The exact answer, as XLA gives on a CPU.
void approxTopK(Context& context) {
    const int rank = context.input(0).rank();
    const int axis = normalizeAxis(context.attr("reduction_dimension").asInt(), rank);
    const Dims swapped = positionsUpTo(rank).toDims().with(axis, rank - 1).with(rank - 1, axis);
    const Tensor x = transpose(context.input(0), swapped);
    const Tensor positions = bestPositions(x, context.attr("k").asInt(), context.attr("is_max_k").isTrue());
    context.setOutput(0, transpose(takeAlongLastAxis(x, positions), swapped));
    context.setOutput(1, transpose(cast(positions, DataType::Int32), swapped));
}

void nthElement(Context& context) {
    const Tensor& x = context.input(0);
    const std::int64_t n = context.input(1, 0).toInteger();
    const Tensor positions = bestPositions(x, checkedSum(n, 1), context.attr("reverse").isTrue());
    const Tensor nth = takeAlongLastAxis(x, sliceAxis(positions, x.rank() - 1, n, 1));
    context.setOutput(0, nth.reshaped(x.dims().slice(0, x.rank() - 1)));
}

void inTopK(Context& context) {
    const Tensor& predictions = context.input(0, 2);
    requireDims(context.input(1), {predictions.dim(0)}, "targets");
    const std::int64_t k = context.inputCount() > 2 ? context.input(2, 0).toInteger() : context.attr("k").asInt();
    bool* out = context.allocate(0, DataType::Bool, {predictions.dim(0)}).mutableData<bool>();
    std::span scores = predictions.values<float>();
    for (const std::int64_t target : context.input(1).toIntegers()) {
        const std::span row = scores.first(predictions.dim(1));
        *out++ = target >= 0 && target < std::ssize(row) &&
                 std::ranges::all_of(
                     row, [](float score) { return std::isfinite(score); }) &&
                 std::ranges::count_if(row, [&](float score) { return score > row[target]; }) < k;
        scores = scores.subspan(row.size());
    }
}

/// For each value, how many entries of its row of `sorted` come before it.
Tensor ranksIn(const Tensor& sorted, const Tensor& values, bool afterEqual) {
    const Tensor table = orderKeys(sorted);
    // No entry is less than NaN, and none is greater.
    const bool putsNanFirst = !afterEqual && isFloating(values.type());
    Tensor ranks =
        orderKeys(putsNanFirst ? binary(BinaryOp::AtLeast, identityOf(Reduction::Max, values.type()), values) : values);
    ranks.makeExclusive();
    std::int64_t* keys = ranks.mutableData<std::int64_t>();
    parallelFor(ranks.size(), 30, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t i = begin; i < end; ++i) {
            const std::int64_t* first = table.data<std::int64_t>() + (i / values.dim(1) * table.dim(1));
            const auto isBefore = [&](std::int64_t entry) { return afterEqual ? entry <= keys[i] : entry < keys[i]; };
            keys[i] = std::partition_point(first, first + table.dim(1), isBefore) - first;
        }
    });
    return ranks;
}

template <bool AfterEqual> void searchSorted(Context& context) {
    require(context.input(0, 2).dim(0) == context.input(1, 2).dim(0), "the two inputs must have as many rows");
    context.setOutput(0,
                      cast(ranksIn(context.input(0), context.input(1), AfterEqual), context.attr("out_type").asType()));
}

void bucketize(Context& context) {
    const Tensor& x = context.input(0);
    const std::vector<float>& boundaries = context.attr("boundaries").asList().floats;
    require(std::ranges::is_sorted(boundaries), "Expected sorted boundaries");
    Tensor table(DataType::Float32, {1, std::ssize(boundaries)});
    std::ranges::copy(boundaries, table.mutableData<float>());
    const Tensor values = isInteger(x.type()) ? cast(x, DataType::Float32) : x;
    context.setOutput(0,
                      cast(ranksIn(table, values.reshaped({1, x.size()}), true), DataType::Int32).reshaped(x.dims()));
}

/// Numbers the distinct rows of a matrix in the order in which they first appear.
struct DistinctRows {
    explicit DistinctRows(const Tensor& matrix) {
        requireRoom(matrix.dim(0), sizeof(std::int64_t), "a list of rows");
        const Tensor keys = matrix.type() == DataType::String ? matrix : orderKeys(matrix);
        const Tensor nans = isFloating(matrix.type()) ? unary(UnaryOp::IsNan, matrix) : Tensor();
        std::unordered_map<std::string, std::int64_t> numberOf;
        for (std::int64_t row = 0; row < matrix.dim(0); ++row) {
            // NaN equals nothing, not even itself.
            const bool hasNan = nans && std::ranges::count(nans.row(row).values<bool>(), true) > 0;
            const std::int64_t next = std::ssize(firstRows);
            const std::int64_t number = hasNan ? next : numberOf.try_emplace(textOf(keys.row(row)), next).first->second;
            if (number == next) {
                firstRows.push_back(row);
                counts.push_back(0);
            }
            ++counts[number];
            numbers.push_back(number);
        }
    }

    static std::string textOf(const Tensor& row) {
        if (row.type() != DataType::String) {
            return {reinterpret_cast<const char*>(row.bytes()), row.byteCount()};
        }
        std::string text;
        for (const std::string& entry : row.values<std::string>()) {
            text.append(std::to_string(entry.size())).append(":").append(entry);
        }
        return text;
    }

    std::vector<std::int64_t> numbers;
    std::vector<std::int64_t> firstRows;
    std::vector<std::int64_t> counts;
};

void unique(Context& context) {
    const Tensor& x = context.input(0);
    const bool hasAxis = context.inputCount() > 1 && !context.input(1).empty();
    require(hasAxis || x.rank() == 1, "unique expects a 1D vector, but got the shape ", x.dims());
    const int axis = normalizeAxis(hasAxis ? context.input(1).toInteger() : 0, x.rank());
    const Dims blocks{x.dims().slice(0, axis).count(), x.dim(axis), x.dims().slice(axis + 1).count()};
    const DistinctRows distinct(transpose(x.reshaped(blocks), {1, 0, 2}).reshaped({blocks[1], blocks[0] * blocks[2]}));
    const DataType type = context.attr("out_idx").asType();
    context.setOutput(0, gather(x, integerVector(DataType::Int64, distinct.firstRows), axis));
    context.setOutput(1, integerVector(type, distinct.numbers));
    if (context.outputCount() > 2) {
        context.setOutput(2, integerVector(type, distinct.counts));
    }
}

void listDiff(Context& context) {
    const Tensor& x = context.input(0, 1);
    const Tensor& removed = context.input(1, 1);
    const DistinctRows distinct(concatenate(std::array{removed, x}, 0).reshaped({removed.size() + x.size(), 1}));
    std::vector<std::int64_t> kept;
    for (std::int64_t i = 0; i < x.size(); ++i) {
        if (distinct.firstRows[distinct.numbers[removed.size() + i]] >= removed.size()) {
            kept.push_back(i);
        }
    }
    context.setOutput(0, gather(x, integerVector(DataType::Int64, kept)));
    context.setOutput(1, integerVector(context.attr("out_idx").asType(), kept));
}

} // namespace

void registerSearchOps(Registry& registry) {
    registry.beginFamily("Sorting and searching");
    registry.add("ArgMax", types::reals | types::boolean, argExtreme<true>);
    registry.add("ArgMin", types::reals | types::boolean, argExtreme<false>);
    registry.add("TopKV2", types::reals, topK);
    registry.add("ApproxTopK", types::floats, approxTopK);
    registry.add("NthElement", types::reals, nthElement);
    registry.add("InTopK", types::indices, inTopK);
    registry.add("InTopKV2", types::indices, inTopK);
    registry.add("LowerBound", types::reals, searchSorted<false>);
    registry.add("UpperBound", types::reals, searchSorted<true>);
    registry.add("Bucketize", types::reals, bucketize);
    for (const char* op : {"Unique", "UniqueV2", "UniqueWithCounts", "UniqueWithCountsV2"}) {
        registry.add(op, types::reals | types::boolean | types::string, unique);
    }
    registry.add("ListDiff", types::reals | types::string, listDiff);
}

} // namespace jitscope::kernels
