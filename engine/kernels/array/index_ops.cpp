#include "engine/kernels/core/cast.h"
#include "engine/kernels/core/elementwise.h"
#include "engine/kernels/core/indexing.h"
#include "engine/kernels/core/integers.h"
#include "engine/kernels/core/movement.h"
#include "engine/kernels/core/strided_walk.h"
#include "engine/kernels/families.h"
#include "engine/kernels/registry.h"

#include <algorithm>
#include <utility>

namespace jitscope::kernels {
namespace {

void gatherV2(Context& context) {
    context.setOutput(0, gather(context.input(0), context.input(1), context.input(2).toInteger(),
                                context.attr("batch_dims").asInt()));
}

void scatterIntoZeros(Context& context) {
    const Tensor& updates = context.input(1);
    // Booleans have no sum; counting them and asking for any is the same as "or".
    const DataType type = updates.type() == DataType::Bool ? DataType::Int32 : updates.type();
    Tensor result = Tensor::zeros(type, context.input(2, 1).toDims());
    scatterNd(ScatterOp::Add, result, context.input(0), cast(updates, type));
    context.setOutput(0, cast(std::move(result), updates.type()));
}

template <ScatterOp Op> void tensorScatter(Context& context) {
    Tensor target = context.take(0);
    scatterNd(Op, target, context.input(1), context.input(2));
    context.setOutput(0, std::move(target));
}

/// The indices wrap around. Unlike in TensorFlow, other readers of the input never see the change.
template <ScatterOp Op> void updateRows(Context& context) {
    Tensor x = context.take(0);
    requireMinimumRank(x, 1, "x");
    requireDims(context.input(2), x.dims().with(0, context.input(1, 1).size()), "v");
    if (!x.empty()) {
        const Tensor rows = cast(context.input(1), DataType::Int64);
        scatterRows(Op, x, binary(BinaryOp::FloorMod, rows, integerScalar(DataType::Int64, x.dim(0))),
                    context.input(2));
    }
    context.setOutput(0, std::move(x));
}

void oneHot(Context& context) {
    const Tensor indices = cast(context.input(0), DataType::Int64);
    const std::int64_t depth = context.input(1, 0).toInteger();
    const Tensor& on = context.input(2, 0);
    requireSameType(on, context.input(3));
    const int axis = normalizeAxis(context.attr("axis").asInt(), indices.rank() + 1);
    Dims dims = indices.dims();
    dims.insert(axis, depth);
    Tensor result = broadcastTo(context.input(3, 0), dims);
    result.makeExclusive();
    const std::int64_t inner = dims.slice(axis + 1).count();
    const std::int64_t* hot = indices.data<std::int64_t>();
    std::byte* out = result.mutableBytes();
    for (std::int64_t i = 0; i < indices.size(); ++i) {
        if (hot[i] >= 0 && hot[i] < depth) {
            const std::int64_t position = ((((i / inner) * depth) + hot[i]) * inner) + (i % inner);
            copyElements(on.type(), out + (position * elementSize(on.type())), on.bytes(), 1);
        }
    }
    context.setOutput(0, std::move(result));
}

void where(Context& context) {
    const Tensor& x = context.input(0);
    const Tensor mask = x.type() == DataType::Bool ? x : binary(BinaryOp::NotEqual, x, 0);
    const std::span flags = mask.values<bool>();
    Tensor& result = context.allocate(0, DataType::Int64, {std::ranges::count(flags, true), x.rank()});
    if (result.empty()) {
        return;
    }
    std::int64_t* out = result.mutableData<std::int64_t>();
    const StridedBox<0> box{.sizes = x.dims()};
    StridedWalk<0> walk(box, 0);
    for (const bool isSet : flags) {
        if (isSet) {
            out = std::ranges::copy(walk.position(), out).out;
        }
        walk.advance();
    }
}

/// `data` with the axes that `ids` covers joined into one.
Tensor rowsFor(const Tensor& ids, const Tensor& data) {
    require(data.rank() >= ids.rank() && data.dims().slice(0, ids.rank()) == ids.dims(), "the shape ", data.dims(),
            " of the data does not start with the shape ", ids.dims(), " of its indices");
    return data.reshaped(Dims{ids.size()} + data.dims().slice(ids.rank()));
}

void dynamicPartition(Context& context) {
    const Tensor rows = rowsFor(context.input(1), context.input(0));
    std::vector<std::vector<std::int64_t>> members(context.outputs.size());
    std::int64_t row = 0;
    for (const std::int64_t part : context.input(1).toIntegers()) {
        require(part >= 0 && part < context.outputCount(), "partitions[", row, "] = ", part, " is not in [0, ",
                context.outputCount(), ")");
        members[part].push_back(row++);
    }
    for (int i = 0; i < context.outputCount(); ++i) {
        context.setOutput(i, gather(rows, integerVector(DataType::Int64, members[i])));
    }
}

void dynamicStitch(Context& context) {
    const int parts = context.inputCount() / 2;
    std::int64_t last = -1;
    for (int i = 0; i < parts; ++i) {
        for (const std::int64_t index : context.input(i).toIntegers()) {
            last = std::max(last, index);
        }
    }
    const Tensor first = rowsFor(context.input(0), context.input(parts));
    Tensor result = Tensor::zeros(first.type(), first.dims().with(0, checkedSum(last, 1)));
    for (int i = 0; i < parts; ++i) {
        const Tensor& indices = context.input(i);
        scatterRows(ScatterOp::Assign, result, indices.reshaped({indices.size()}),
                    rowsFor(indices, context.input(parts + i)));
    }
    context.setOutput(0, std::move(result));
}

void invertPermutation(Context& context) {
    const std::vector<std::int64_t> permutation = context.input(0, 1).toIntegers();
    std::vector<std::int64_t> inverse(permutation.size(), -1);
    for (std::int64_t i = 0; i < std::ssize(permutation); ++i) {
        const std::int64_t target = permutation[i];
        require(target >= 0 && target < std::ssize(inverse), target, " is not between 0 and ", inverse.size());
        require(std::exchange(inverse[target], i) < 0, target, " is duplicated in the input");
    }
    context.setOutput(0, integerVector(context.input(0).type(), inverse));
}

/// For each axis of one data format, where it is in the other.
std::vector<std::int64_t> axesBetween(const Context& context, std::string_view fromAttr, std::string_view toAttr) {
    const std::string& from = context.attr(fromAttr).asString();
    const std::string& to = context.attr(toAttr).asString();
    require((from.size() == 4 || from.size() == 5) && std::ranges::is_permutation(from, to), "the data format ", to,
            " is not a permutation of 4 or 5 axes ", from);
    std::vector<std::int64_t> axes;
    std::ranges::transform(from, std::back_inserter(axes), [&](char axis) { return to.find(axis); });
    return axes;
}

void dataFormatDimMap(Context& context) {
    const std::vector<std::int64_t> places = axesBetween(context, "src_format", "dst_format");
    const std::int64_t rank = std::ssize(places);
    std::vector<std::int64_t> axes = context.input(0).toIntegers();
    for (std::int64_t& axis : axes) {
        axis = places[((axis % rank) + rank) % rank];
    }
    context.setOutput(0, integerVector(context.input(0).type(), axes).reshaped(context.input(0).dims()));
}

void dataFormatVecPermute(Context& context) {
    const Tensor& x = context.input(0);
    const std::vector<std::int64_t> sources = axesBetween(context, "dst_format", "src_format");
    require(x.rank() == 1 || (x.rank() == 2 && x.dim(1) == 2), "the input must be a vector or pairs, not ", x.dims());
    require(x.dim(0) == std::ssize(sources), "the input must have an entry for each axis, not the shape ", x.dims());
    const std::vector<std::int64_t> values = x.toIntegers();
    const std::int64_t width = x.size() / x.dim(0);
    std::vector<std::int64_t> permuted;
    for (const std::int64_t source : sources) {
        permuted.insert(permuted.end(), values.begin() + (source * width), values.begin() + ((source + 1) * width));
    }
    context.setOutput(0, integerVector(x.type(), permuted).reshaped(x.dims()));
}

void unravelIndex(Context& context) {
    const Tensor& indices = context.input(0);
    const Dims dims = context.input(1, 1).toDims();
    const std::int64_t count = dims.count();
    for (const std::int64_t index : indices.toIntegers()) {
        require(index >= 0 && index < count, "the index ", index, " is out of bounds for the shape ", dims);
    }
    const Dims column = Dims{dims.rank()} + Dims::filled(indices.rank(), 1);
    const Tensor steps = binary(BinaryOp::Div, indices, integerVector(indices.type(), dims.strides()).reshaped(column));
    context.setOutput(0, binary(BinaryOp::FloorMod, steps, context.input(1).reshaped(column)));
}

} // namespace

void registerIndexOps(Registry& registry) {
    registry.beginFamily("Gathering and scattering");
    const KernelFunction gatherRows = [](Context& context) {
        context.setOutput(0, gather(context.input(0), context.input(1)));
    };
    const KernelFunction gatherAtCoordinates = [](Context& context) {
        context.setOutput(0, gatherNd(context.input(0), context.input(1)));
    };
    registry.add("Gather", types::all, gatherRows, "Tparams");
    registry.add("GatherV2", types::all, gatherV2, "Tparams");
    registry.add("GatherNd", types::all, gatherAtCoordinates, "Tparams");
    registry.add("ScatterNd", types::plain | types::string, scatterIntoZeros);
    registry.add("TensorScatterUpdate", types::all, tensorScatter<ScatterOp::Assign>);
    registry.add("TensorScatterAdd", types::numbers, tensorScatter<ScatterOp::Add>);
    registry.add("TensorScatterSub", types::numbers, tensorScatter<ScatterOp::Sub>);
    registry.add("TensorScatterMin", types::reals, tensorScatter<ScatterOp::Min>);
    registry.add("TensorScatterMax", types::reals, tensorScatter<ScatterOp::Max>);
    registry.add("InplaceUpdate", types::plain | types::string, updateRows<ScatterOp::Assign>);
    registry.add("InplaceAdd", types::numbers, updateRows<ScatterOp::Add>);
    registry.add("InplaceSub", types::numbers, updateRows<ScatterOp::Sub>);
    registry.add("OneHot", types::all, oneHot);
    registry.add("Where", types::plain, where);
    registry.add("DynamicPartition", types::all, dynamicPartition);
    registry.add("DynamicStitch", types::all, dynamicStitch);
    registry.add("ParallelDynamicStitch", types::all, dynamicStitch);
    registry.add("DataFormatDimMap", types::indices, dataFormatDimMap);
    registry.add("DataFormatVecPermute", types::indices, dataFormatVecPermute);
    registry.add("InvertPermutation", types::indices, invertPermutation);
    registry.add("UnravelIndex", types::indices, unravelIndex, "Tidx");
}

} // namespace jitscope::kernels
