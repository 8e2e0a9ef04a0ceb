#include "engine/graph/geometry/broadcasting.h"
#include "engine/graph/geometry/checks.h"
#include "engine/graph/geometry/einsum.h"
#include "engine/graph/geometry/slicing.h"
#include "engine/jit/lowering/rule.h"
#include "engine/kernels/gemm/convolution.h"

#include <algorithm>
#include <cctype>

namespace jitscope::jit {
namespace {

using geometry::Window;
using PoolKind = kernels::onednn::Pooling::Kind;

constexpr DataType f32 = DataType::Float32;

Operand addWindowed(Builder& ir, Opcode opcode, std::vector<Operand> inputs, WindowOp windowed, std::int64_t channels) {
    expect(kernels::onednn::suits(windowed.window) &&
           std::ranges::all_of(inputs, [&](auto& x) { return ir.typeOf(x) == f32; }));
    const Dims dims = windowed.window.outputDims(channels);
    inputs[0] = ir.packed(inputs[0]);
    return ir.add(
        {.opcode = opcode, .inputs = std::move(inputs), .windowed = std::make_shared<WindowOp>(std::move(windowed))},
        f32, dims);
}

/// Lets the window do the padding of a Pad before it, and returns the images to slide over.
Operand takePadding(const Builder& ir, const Operand& images, WindowOp& windowed) {
    const Builder::Padding* padding = ir.zeroPaddingOf(images);
    if (padding == nullptr) {
        return images;
    }
    const auto& [before, after] = padding->margins;
    if (before[0] + after[0] + before.back() + after.back() > 0) {
        return images;
    }
    Window wider = windowed.window;
    wider.input = padding->inner.dims;
    for (int axis = 0; axis < wider.kernel.rank(); ++axis) {
        wider.before[axis] += before[axis + 1];
        wider.after[axis] += after[axis + 1];
        // A window that lies wholly in the padding has no element at all.
        if (std::max(wider.before[axis], wider.after[axis]) >= wider.kernel[axis]) {
            return images;
        }
    }
    windowed.absorbedPad = {padding->margins, std::exchange(windowed.window, wider)};
    return padding->inner;
}

Operand channelsLast(const Lowering& at) {
    return at.in(0).permuted(geometry::DataFormat(at.node).orderToChannelsLast(at.in(0).rank()));
}

void giveImages(Lowering& at, const Operand& images) {
    at.give(images.permuted(geometry::DataFormat(at.node).orderFromChannelsLast(images.rank())));
}

Dims listIn(const Lowering& at, std::string_view attr) { return Dims(at.attr(attr).asList().ints); }

/// With a filter that changes from step to step, the op's own kernel calls oneDNN as well as this could.
void convolve(Lowering& at) {
    Operand images = channelsLast(at);
    Operand filter = at.in(1);
    const int spatial = at.node.op == ops::Conv3D ? 3 : 2;
    expect(filter.rank() == spatial + 2);
    const Dims kernel = filter.dims.slice(0, spatial);
    const Window window = Window::of(at.node, images.dims, kernel, listIn(at, "strides"), listIn(at, "dilations"));
    if (at.node.op == ops::DepthwiseConv2dNative) {
        expect(filter.dims[spatial] == window.channels());
        filter = at.ir.reshape(filter, kernel + Dims{1, window.channels() * filter.dims.back()});
    }
    const std::int64_t inputs = filter.dims[spatial];
    expect((at.ir.module().isKnown(filter) || kernels::gemm::Convolution::supports(window, filter.dims)) &&
           window.channels() % inputs == 0 && filter.dims.back() % (window.channels() / inputs) == 0);
    WindowOp windowed{.window = window};
    images = takePadding(at.ir, images, windowed);
    giveImages(at, addWindowed(at.ir, Opcode::Convolution, {images, filter}, windowed, filter.dims.back()));
}

Operand everyNth(Operand x, int axis, std::int64_t first, std::int64_t step) {
    x.offset += first * x.strides[axis];
    x.dims[axis] = geometry::divideRoundingUp(x.dims[axis] - first, step);
    x.strides[axis] *= step;
    return x.normalized();
}

/// The pixels whose coordinates leave these remainders by the strides get their gradient through the same few taps.
/// That is a convolution with those taps, reversed. Nothing if there are none.
std::optional<Operand> gradientOfPhase(Builder& ir, const Window& forward, const Operand& gradient, Operand filter,
                                       const Dims& phase, const Dims& output) {
    const Dims ones{1, 1};
    Window window{.input = gradient.dims, .strides = ones, .dilations = ones, .output = output};
    for (int axis = 0; axis < 2; ++axis) {
        const std::int64_t reach = phase[axis] + forward.before[axis];
        if (reach % forward.strides[axis] >= forward.kernel[axis]) {
            return std::nullopt;
        }
        filter = everyNth(filter, axis, reach % forward.strides[axis], forward.strides[axis]);
        window.kernel.append(filter.dims[axis]);
        window.before.append(filter.dims[axis] - 1 - (reach / forward.strides[axis]));
        window.after.append(output[axis] + (reach / forward.strides[axis]) - forward.output[axis]);
        expect(window.before.back() >= 0 && window.after.back() >= 0 && window.after.back() < window.kernel.back());
    }
    const geometry::Layout backwards = geometry::reversed({filter.offset, filter.strides}, filter.dims, {0, 1});
    filter = Operand{filter.value, filter.dims, backwards.strides, backwards.offset}.permuted({0, 1, 3, 2});
    expect(kernels::gemm::Convolution::supports(window, filter.dims));
    return addWindowed(ir, Opcode::Convolution, {gradient, filter}, {.window = window, .isGradient = true},
                       filter.dims.back());
}

/// Also what transposed convolutions are made of.
void convolveBackwards(Lowering& at) {
    constexpr std::int64_t mostPhases = 16;
    const geometry::DataFormat format(at.node);
    const Operand& filter = at.in(1);
    const Operand gradient = at.in(2).permuted(format.orderToChannelsLast(4));
    const Dims dims = format.toChannelsLast(at.constant(0).toDims());
    expect(filter.rank() == 4 && dims.count() > 0);
    const Window window =
        Window::of(at.node, dims, filter.dims.slice(0, 2), listIn(at, "strides"), listIn(at, "dilations"));
    expect(window.dilations.count() == 1 && window.strides.count() <= mostPhases &&
           filter.dims[2] == window.channels() && gradient.dims == window.outputDims(filter.dims.back()));
    std::vector<Operand> parts;
    std::vector<Operand> places;
    for (std::int64_t y = 0; y < std::min(window.strides[0], dims[1]); ++y) {
        for (std::int64_t x = 0; x < std::min(window.strides[1], dims[2]); ++x) {
            const Operand& place = places.emplace_back(
                everyNth(everyNth(Operand::whole({}, dims), 1, y, window.strides[0]), 2, x, window.strides[1]));
            parts.push_back(gradientOfPhase(at.ir, window, gradient, filter, {y, x}, place.dims.slice(1, 3))
                                .value_or(at.like(gradient, 0).broadcastTo(place.dims)));
        }
    }
    giveImages(at, parts.size() == 1 ? parts[0] : at.ir.assemble(parts, places, dims));
}

template <PoolKind Kind> void pool(Lowering& at) {
    Operand images = channelsLast(at);
    expect(at.attr("padding").asString() != "EXPLICIT" && images.rank() == (at.node.op.name().ends_with("3D") ? 5 : 4));
    const Dims kernel = geometry::spatialEntries(at.node, listIn(at, "ksize"), images.rank(), "ksize");
    WindowOp windowed{.window = Window::of(at.node, images.dims, kernel, listIn(at, "strides"), {}), .pooling = Kind};
    // Zeros around images without negative elements change no maximum.
    if (const auto* padding = at.ir.zeroPaddingOf(images);
        Kind == PoolKind::Maximum && padding && at.ir.isRectified(padding->inner)) {
        images = takePadding(at.ir, images, windowed);
    }
    giveImages(at, addWindowed(at.ir, Opcode::Pool, {images}, windowed, windowed.window.channels()));
}

/// [batch..., rows, depth] times [batch..., depth, columns]; the batches broadcast.
Operand multiply(Builder& ir, Operand a, Operand b) {
    expect(ir.typeOf(a) == f32 && ir.typeOf(b) == f32 && a.dims.back() == b.dims[b.rank() - 2]);
    const std::int64_t depth = a.dims.back();
    const std::int64_t columns = b.dims.back();
    const Dims batch = geometry::broadcastDims(a.dims.slice(0, a.rank() - 2), b.dims.slice(0, b.rank() - 2));
    const Dims dims = batch + Dims{a.dims[a.rank() - 2], columns};
    if (ir.module().isKnown(b) && b.dims.count() == depth * columns) {
        const std::int64_t rows = a.dims.count() / depth;
        const Window window = Window::ofProduct(rows, depth);
        const std::vector inputs{ir.reshape(a, window.input), ir.reshape(b, {1, 1, depth, columns})};
        return ir.reshape(addWindowed(ir, Opcode::Convolution, inputs, {.window = window, .isProduct = true}, columns),
                          dims);
    }
    // One matrix for the whole batch is then packed only once.
    if (const auto merged = a.reshaped({a.dims.count() / depth, depth}); merged && b.dims.count() == depth * columns) {
        return ir.reshape(ir.multiply(*merged, ir.reshape(b, {depth, columns})), dims);
    }
    return ir.multiply(a.broadcastTo(batch + a.dims.slice(a.rank() - 2)),
                       b.broadcastTo(batch + b.dims.slice(b.rank() - 2)));
}

/// The product of the pixels under each tap and the gradient.
void findFilterGradient(Lowering& at) {
    constexpr std::int64_t mostPatchElements = std::int64_t{1} << 25U;
    const Operand images = channelsLast(at);
    const Operand gradient = at.in(2).permuted(geometry::DataFormat(at.node).orderToChannelsLast(4));
    const Dims filter = at.constant(1).toDims();
    expect(filter.rank() == 4 && at.ir.typeOf(images) == f32 && at.ir.typeOf(gradient) == f32);
    const Window window =
        Window::of(at.node, images.dims, filter.slice(0, 2), listIn(at, "strides"), listIn(at, "dilations"));
    expect(kernels::onednn::suits(window) && filter[2] == window.channels() &&
           gradient.dims == window.outputDims(filter.back()));
    if (kernels::gemm::Convolution(window, filter.back(), false).tileSide() > 1) {
        at.give(at.ir.add({.opcode = Opcode::FilterGradient,
                           .inputs = {at.ir.packed(images), at.ir.packed(gradient)},
                           .windowed = std::make_shared<WindowOp>(WindowOp{.window = window})},
                          f32, filter));
        return;
    }
    const std::int64_t positions = window.outputDims(1).count();
    const std::int64_t depth = filter.slice(0, 3).count();
    expect(Dims{positions, depth}.count() <= mostPatchElements);
    const Operand padded =
        window.isPadded() ? at.ir.pad({images, {Dims{0} + window.before + Dims{0}, Dims{0} + window.after + Dims{0}}},
                                      at.like(images, 0))
                          : images;
    const Dims& steps = padded.strides;
    const Operand patches{padded.value,
                          Dims{window.batch()} + window.output + filter.slice(0, 3),
                          {steps[0], steps[1] * window.strides[0], steps[2] * window.strides[1],
                           steps[1] * window.dilations[0], steps[2] * window.dilations[1], steps[3]},
                          padded.offset};
    const Operand rows = at.ir.reshape(patches.normalized(), {positions, depth});
    at.give(at.ir.reshape(multiply(at.ir, rows.permuted({1, 0}), at.ir.reshape(gradient, {positions, filter.back()})),
                          filter));
}

void multiplyMatrices(Lowering& at) {
    const bool isPlain = at.node.op == ops::MatMul;
    const auto factor = [&](int index, std::string_view turns) {
        const int rank = at.in(index).rank();
        expect(isPlain ? rank == 2 : rank >= 2);
        return at.attr(turns).isTrue() ? at.in(index).permuted(axesFrom(0, rank - 2) + Dims{rank - 1, rank - 2})
                                       : at.in(index);
    };
    at.give(
        multiply(at.ir, factor(0, isPlain ? "transpose_a" : "adj_x"), factor(1, isPlain ? "transpose_b" : "adj_y")));
}

/// An operand of an einsum, with one letter for each axis.
struct Labelled {
    Operand operand;
    std::string labels;

    [[nodiscard]] Operand ordered(std::string_view wanted) const {
        return operand.permuted(geometry::axesLabelled(labels, wanted));
    }
    [[nodiscard]] Dims sizes(std::string_view wanted) const {
        return geometry::sizesLabelled(labels, operand.dims, wanted);
    }
};

void einsum(Lowering& at) {
    expect(at.inputCount() == 2);
    const auto [labels, output] = geometry::Equation::parse(at.attr("equation").asString(), 2)
                                      .spelledOut(std::array{at.in(0).rank(), at.in(1).rank()});
    Labelled a{at.in(0), labels[0]};
    Labelled b{at.in(1), labels[1]};
    // Known weights go on the right, where they are packed. Else the side that gives the last axis does.
    const Module& module = at.ir.module();
    if (!module.isKnown(b.operand) &&
        (module.isKnown(a.operand) || (!output.empty() && !geometry::hasLabel(b.labels, output.back())))) {
        std::swap(a, b);
    }

    const auto [batch, rows, summed, columns] = geometry::Contraction(a.labels, b.labels, output, output + a.labels);
    const Operand left = a.ordered(batch + rows + summed);
    const Operand right = b.ordered(batch + summed + columns);
    const Dims batchDims = a.sizes(batch);
    expect(b.sizes(batch) == batchDims && a.sizes(summed) == b.sizes(summed));
    const std::int64_t depth = a.sizes(summed).count();
    const Operand product = multiply(at.ir, at.ir.reshape(left, batchDims + Dims{a.sizes(rows).count(), depth}),
                                     at.ir.reshape(right, batchDims + Dims{depth, b.sizes(columns).count()}));
    at.give(
        Labelled{at.ir.reshape(product, batchDims + a.sizes(rows) + b.sizes(columns)), batch + rows + columns}.ordered(
            output));
}

} // namespace

void addProductRules(RuleTable& rules) {
    rules.add("Conv2D Conv3D DepthwiseConv2dNative", convolve);
    rules.add("Conv2DBackpropInput", convolveBackwards);
    rules.add("Conv2DBackpropFilter", findFilterGradient);
    rules.add("MaxPool MaxPool3D", pool<PoolKind::Maximum>);
    rules.add("AvgPool AvgPool3D", pool<PoolKind::Average>);
    rules.add("MatMul BatchMatMulV2 BatchMatMulV3", multiplyMatrices);
    rules.add("Einsum", einsum);
}

} // namespace jitscope::jit
