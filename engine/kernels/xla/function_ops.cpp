#include "engine/graph/geometry/window.h"
#include "engine/kernels/core/elementwise.h"
#include "engine/kernels/core/indexing.h"
#include "engine/kernels/core/integers.h"
#include "engine/kernels/core/movement.h"
#include "engine/kernels/core/strided_walk.h"
#include "engine/kernels/families.h"
#include "engine/kernels/registry.h"
#include "engine/kernels/xla/axes.h"
#include "engine/kernels/xla/indexed_windows.h"
#include "engine/kernels/xla/scalar_function.h"

#include <algorithm>

/// The Xla ops that are given a function of scalars. Each is arranged so that it calls that on many elements at once.
namespace jitscope::kernels {
namespace {

using LibraryPtr = std::shared_ptr<const Library>;
using Tensors = std::vector<Tensor>;
using xla::ScalarFunction;

Tensor combine(ScalarFunction& function, const Context& context, const Tensor& a, const Tensor& b) {
    return function(context, std::array{a, b}, 1)[0];
}

Tensor listOf(std::span<const std::int64_t> values) {
    return Tensor::ofIntegers(DataType::Int64, {std::ssize(values)}, values);
}

/// Joins neighbours until one row is left. That keeps their order, so the function need only be associative.
class Reduce final : public Kernel {
public:
    Reduce(const Node& node, const LibraryPtr& library) : m_reducer(library, node.attr("reducer").asFunction()) {}

    void compute(Context& context) override {
        const int count = context.outputCount();
        const Dims dims = context.input(0).dims();
        const Dims axes(context.attr("dimensions_to_reduce").asList().ints);
        const Dims keptAxes = xla::otherAxes(axes, dims.rank());
        const Dims kept = xla::sizesOf(dims, keptAxes);
        const std::int64_t lanes = kept.count();
        Tensors rows;
        for (int i = 0; i < count; ++i) {
            requireDims(context.input(i), dims, "every input");
            const Tensor all =
                transpose(context.input(i), axes + keptAxes).reshaped({xla::sizesOf(dims, axes).count(), lanes});
            rows.push_back(concatenate(std::array{broadcastTo(context.input(count + i, 0), {1, lanes}), all}, 0));
        }
        while (lanes > 0 && rows[0].dim(0) > 1) {
            const std::int64_t pairs = rows[0].dim(0) / 2;
            Tensors arguments;
            for (const int side : {0, 1}) {
                for (const Tensor& each : rows) {
                    arguments.push_back(
                        sliceAxis(each.rows(0, 2 * pairs).reshaped({pairs, 2 * lanes}), 1, side * lanes, lanes));
                }
            }
            const Tensors joined = m_reducer(context, arguments, rows.size());
            for (std::size_t i = 0; i < rows.size(); ++i) {
                rows[i] = concatenate(std::array{joined[i], rows[i].rows(2 * pairs, rows[i].dim(0) % 2)}, 0);
            }
        }
        for (int i = 0; i < count; ++i) {
            context.setOutput(i, rows[i].reshaped(kept));
        }
    }

private:
    ScalarFunction m_reducer;
};

/// A window that slides along every axis of a tensor, which has been padded.
class Taps {
public:
    Taps(const Dims& input, const Dims& window, const Dims& strides, const Dims& dilations)
        : m_within{window, {input.strides()}}, m_between(input.strides()) {
        require(window.rank() == input.rank() && strides.rank() == input.rank() && dilations.rank() == input.rank(),
                "the window needs an entry for each axis of the shape ", input);
        for (int axis = 0; axis < input.rank(); ++axis) {
            require(std::min({window[axis], strides[axis], dilations[axis]}) > 0,
                    "the window's sizes, strides and dilations must be positive");
            const geometry::Slide slide{input[axis], window[axis], strides[axis], dilations[axis]};
            m_output.append(std::max<std::int64_t>(slide.places(0, 0), 0));
            m_between[axis] *= m_output[axis] > 1 ? strides[axis] : 0;
            m_within.strides[0][axis] *= m_output[axis] > 0 && window[axis] > 1 ? dilations[axis] : 0;
        }
    }

    [[nodiscard]] const Dims& output() const { return m_output; }
    [[nodiscard]] std::int64_t count() const { return m_output.count() == 0 ? 0 : m_within.sizes.count(); }
    /// What one tap sees at each place of the window.
    [[nodiscard]] Tensor read(const Tensor& padded, std::int64_t tap) const {
        return readSlice(padded, {m_output, {StridedWalk<1>(m_within, tap).offset(0), m_between}, m_output});
    }

private:
    StridedBox<1> m_within;
    Dims m_between;
    Dims m_output;
};

class ReduceWindow final : public Kernel {
public:
    ReduceWindow(const Node& node, const LibraryPtr& library)
        : m_reducer(library, node.attr("computation").asFunction()) {}

    void compute(Context& context) override {
        const Tensor& x = context.input(0);
        const Tensor& initial = context.input(1);
        const auto list = [&](int index) {
            return context.input(index).empty() ? Dims::filled(x.rank(), 1) : context.input(index, 1).toDims();
        };
        const Tensor padded = xla::spreadOut(x, list(4), xla::signedMargins(context.input(6), x.rank()), initial);
        const Taps taps(padded.dims(), list(2), list(3), list(5));
        Tensor result = broadcastTo(initial, taps.output());
        for (std::int64_t tap = 0; tap < taps.count(); ++tap) {
            result = combine(m_reducer, context, result, taps.read(padded, tap));
        }
        context.setOutput(0, std::move(result));
    }

private:
    ScalarFunction m_reducer;
};

/// Updates the elements at row-major positions in order, passing over negative ones. Each round takes the next update
/// of every element.
Tensor scatterWith(ScalarFunction& function, const Context& context, const Tensor& target, const Tensor& positions,
                   const Tensor& updates) {
    requireDims(updates, positions.dims(), "the updates");
    std::vector<std::vector<std::int64_t>> rounds;
    Tensor uses = Tensor::zeros(DataType::Int64, {target.size()});
    const std::span usesOf = uses.mutableValues<std::int64_t>();
    for (std::int64_t update = 0; const std::int64_t position : positions.values<std::int64_t>()) {
        if (position >= 0) {
            const auto round = static_cast<std::size_t>(usesOf[position]++);
            rounds.resize(std::max(rounds.size(), round + 1));
            rounds[round].push_back(update);
        }
        ++update;
    }
    Tensor result = target.reshaped({target.size()});
    for (const std::vector<std::int64_t>& round : rounds) {
        const Tensor chosen = listOf(round);
        const Tensor places = gather(positions.reshaped({positions.size()}), chosen);
        const Tensor combined =
            combine(function, context, gather(result, places), gather(updates.reshaped({updates.size()}), chosen));
        scatterRows(ScatterOp::Assign, result, places, combined);
    }
    return result.reshaped(target.dims());
}

class Scatter final : public Kernel {
public:
    Scatter(const Node& node, const LibraryPtr& library)
        : m_update(library, node.attr("update_computation").asFunction()) {}

    void compute(Context& context) override {
        const Tensor& x = context.input(0);
        const xla::IndexedWindows windows(context.attr("dimension_numbers").asString(), x.dims(), context.input(1));
        const Dims given = xla::sizesOf(context.input(2).dims(), windows.windowAxes());
        Dims sizes = Dims::filled(x.rank(), 1);
        for (int i = 0; i < given.rank(); ++i) {
            sizes[static_cast<int>(windows.keptAxes()[i])] = given[i];
        }
        context.setOutput(0, x.empty() ? x
                                       : scatterWith(m_update, context, x,
                                                     windows.positions(sizes, xla::IndexedWindows::Outside::Dropped),
                                                     transpose(context.input(2), windows.axisOrder())));
    }

private:
    ScalarFunction m_update;
};

/// The gradient of a pool: each window chooses one element, which gets that window's entry of the source.
class SelectAndScatter final : public Kernel {
public:
    SelectAndScatter(const Node& node, const LibraryPtr& library)
        : m_keepsFirst(library, node.attr("select").asFunction()),
          m_update(library, node.attr("scatter").asFunction()) {}

    void compute(Context& context) override {
        const Tensor& x = context.input(0);
        const Tensor& initial = context.input(5);
        const Dims ones = Dims::filled(x.rank(), 1);
        const geometry::Margins margins = xla::signedMargins(context.input(3), x.rank());
        const Tensor nowhere = integerScalar(DataType::Int64, -1);
        const Tensor values = xla::spreadOut(x, ones, margins, initial);
        const Tensor positions = xla::spreadOut(positionsUpTo(x.size()).reshaped(x.dims()), ones, margins, nowhere);
        const Taps taps(values.dims(), context.input(1, 1).toDims(), context.input(2, 1).toDims(), ones);
        Tensor best = broadcastTo(initial, taps.output());
        Tensor bestPosition = broadcastTo(nowhere, taps.output());
        for (std::int64_t tap = 0; tap < taps.count(); ++tap) {
            const Tensor value = taps.read(values, tap);
            const Tensor position = taps.read(positions, tap);
            const Tensor wins = binary(BinaryOp::LogicalAnd, combine(m_keepsFirst, context, best, value),
                                       binary(BinaryOp::NotEqual, bestPosition, nowhere));
            const Tensor stays = binary(BinaryOp::LogicalOr, wins, binary(BinaryOp::Equal, position, nowhere));
            best = select(stays, best, value);
            bestPosition = select(stays, bestPosition, position);
        }
        context.setOutput(
            0, scatterWith(m_update, context, broadcastTo(initial, x.dims()), bestPosition, context.input(4)));
    }

private:
    ScalarFunction m_keepsFirst;
    ScalarFunction m_update;
};

/// Batcher's odd-even merge sort, whose pairs do not depend on the data. It gives a permutation whatever the comparator
/// says, and ties go by the original position, so it is stable.
class VariadicSort final : public Kernel {
public:
    VariadicSort(const Node& node, const LibraryPtr& library)
        : m_isLess(library, node.attr("comparator").asFunction()) {}

    void compute(Context& context) override {
        const Dims dims = context.input(0).dims();
        const Dims axis{normalizeAxis(context.input(context.outputCount()).toInteger(), dims.rank())};
        Tensors operands;
        for (int i = 0; i < context.outputCount(); ++i) {
            requireDims(context.input(i), dims, "every input");
            operands.push_back(context.input(i).reshaped({dims.count()}));
        }
        const Dims axisFirst = axis + xla::otherAxes(axis, dims.rank());
        Tensor order = transpose(positionsUpTo(dims.count()).reshaped(dims), axisFirst);
        const std::int64_t length = order.empty() ? 0 : order.dim(0);
        for (std::int64_t sorted = 1; sorted < length; sorted *= 2) {
            for (std::int64_t gap = sorted; gap > 0; gap /= 2) {
                std::vector<std::int64_t> lower;
                for (std::int64_t i = gap % sorted; i + gap < length; ++i) {
                    if ((i - (gap % sorted)) / gap % 2 == 0 && i / (2 * sorted) == (i + gap) / (2 * sorted)) {
                        lower.push_back(i);
                    }
                }
                if (!lower.empty()) {
                    exchange(context, operands, order, listOf(lower), gap);
                }
            }
        }
        order = xla::placeAxes(order, axisFirst);
        for (int i = 0; i < context.outputCount(); ++i) {
            context.setOutput(i, gather(operands[i], order));
        }
    }

private:
    /// Puts these rows of `order` in order with those that lie `gap` after them.
    void exchange(const Context& context, const Tensors& operands, Tensor& order, const Tensor& lower,
                  std::int64_t gap) {
        const Tensor upper = lower + integerScalar(DataType::Int64, gap);
        const Tensor a = gather(order, lower);
        const Tensor b = gather(order, upper);
        const Tensor earlier = binary(BinaryOp::Minimum, a, b);
        const Tensor later = binary(BinaryOp::Maximum, a, b);
        Tensors arguments;
        for (const Tensor& operand : operands) {
            arguments.insert(arguments.end(), {gather(operand, later), gather(operand, earlier)});
        }
        const Tensor overtakes = m_isLess(context, arguments, 1)[0];
        scatterRows(ScatterOp::Assign, order, lower, select(overtakes, later, earlier));
        scatterRows(ScatterOp::Assign, order, upper, select(overtakes, earlier, later));
    }

    ScalarFunction m_isLess;
};

} // namespace

void registerXlaFunctionOps(Registry& registry) {
    registry.beginFamily("XLA's own ops");
    for (const char* op : {"XlaReduce", "XlaVariadicReduce", "XlaVariadicReduceV2"}) {
        registry.add<Reduce>(op, types::plain);
    }
    registry.add<ReduceWindow>("XlaReduceWindow", types::plain);
    registry.add<Scatter>("XlaScatter", types::plain);
    registry.add<SelectAndScatter>("XlaSelectAndScatter", types::numbers);
    registry.add<VariadicSort>("XlaVariadicSort", types::plain);
}

} // namespace jitscope::kernels
