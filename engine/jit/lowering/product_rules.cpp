#include "engine/graph/geometry/broadcasting.h"
#include "engine/graph/geometry/einsum.h"
#include "engine/jit/lowering/rule.h"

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

/// With a filter that changes from step to step, the op's own kernel does as well.
void convolve(Lowering& at) {
    Operand images = channelsLast(at);
    Operand filter = at.in(1);
    const int spatial = at.node.op == ops::Conv3D ? 3 : 2;
    expect(at.ir.module().isKnown(filter) && filter.rank() == spatial + 2);
    const Dims kernel = filter.dims.slice(0, spatial);
    const Window window = Window::of(at.node, images.dims, kernel, listIn(at, "strides"), listIn(at, "dilations"));
    if (at.node.op == ops::DepthwiseConv2dNative) {
        expect(filter.dims[spatial] == window.channels());
        filter = at.ir.reshape(filter, kernel + Dims{1, window.channels() * filter.dims.back()});
    }
    const std::int64_t inputs = filter.dims[spatial];
    expect(at.ir.module().isKnown(filter) && window.channels() % inputs == 0 &&
           filter.dims.back() % (window.channels() / inputs) == 0);
    WindowOp windowed{.window = window};
    images = takePadding(at.ir, images, windowed);
    giveImages(at, addWindowed(at.ir, Opcode::Convolution, {images, filter}, windowed, filter.dims.back()));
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

/// Whether a BLAS can read the matrices in place: one axis is dense, and the other steps over it.
bool hasDenseAxis(const Operand& matrices) {
    const int rows = matrices.rank() - 2;
    const auto isDense = [&](int inner, int outer) {
        return (matrices.dims[inner] == 1 || matrices.strides[inner] == 1) &&
               (matrices.dims[outer] == 1 || matrices.strides[outer] >= matrices.dims[inner]);
    };
    return isDense(rows + 1, rows) || isDense(rows, rows + 1);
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
    for (Operand* factor : {&a, &b}) {
        *factor = hasDenseAxis(*factor) ? *factor : ir.packed(*factor);
        *factor = factor->broadcastTo(batch + factor->dims.slice(factor->rank() - 2));
    }
    return ir.add({.opcode = Opcode::Product, .inputs = {a, b}}, f32, dims);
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
    rules.add("MaxPool MaxPool3D", pool<PoolKind::Maximum>);
    rules.add("AvgPool AvgPool3D", pool<PoolKind::Average>);
    rules.add("MatMul BatchMatMulV2 BatchMatMulV3", multiplyMatrices);
    rules.add("Einsum", einsum);
}

} // namespace jitscope::jit
