#include "engine/kernels/core/cast.h"
#include "engine/kernels/core/image_format.h"
#include "engine/kernels/core/magnitude.h"
#include "engine/kernels/core/movement.h"
#include "engine/kernels/core/reduce.h"
#include "engine/kernels/families.h"
#include "engine/kernels/math/epilogue.h"
#include "engine/kernels/nn/convolver.h"
#include "engine/kernels/nn/patches.h"
#include "engine/kernels/registry.h"

#include <algorithm>

#include <cmath>

namespace jitscope::kernels {
namespace {

/// What a convolution and its two gradients have in common.
class ConvolutionKernel : public Kernel {
public:
    explicit ConvolutionKernel(const Node& node)
        : m_format(node), m_strides(node.attr("strides").asList().ints),
          m_dilations(node.attr("dilations").asList().ints),
          m_isDepthwise(node.op.name().find("Depthwise") != std::string::npos) {}

protected:
    [[nodiscard]] bool isDepthwise() const { return m_isDepthwise; }
    [[nodiscard]] const ImageFormat& format() const { return m_format; }
    [[nodiscard]] Tensor imagesFrom(const Tensor& x) const { return m_format.toChannelsLast(widened(x)); }

    /// A depthwise filter is that of a convolution with a group for each channel.
    [[nodiscard]] Dims groupedFilter(const Dims& filter, std::int64_t channels) const {
        require(filter.rank() >= 3 && filter.rank() <= 5 && filter.count() > 0, "the filter cannot have the shape ",
                filter);
        const int spatial = filter.rank() - 2;
        const std::int64_t inputs = filter[spatial];
        const bool fits = m_isDepthwise
                              ? inputs == channels
                              : channels > 0 && channels % inputs == 0 && filter.back() % (channels / inputs) == 0;
        require(fits, "a filter of the shape ", filter, " does not fit an input with ", channels, " channels");
        return m_isDepthwise ? filter.slice(0, spatial) + Dims{1, inputs * filter.back()} : filter;
    }

    [[nodiscard]] Window windowFor(const Context& context, const Dims& images, const Dims& filter) const {
        return Window::of(context.node, images, filter.slice(0, filter.rank() - 2), m_strides, m_dilations);
    }

    [[nodiscard]] Tensor gradientFrom(const Context& context, const Window& window, const Dims& filter) const {
        Tensor gradient = imagesFrom(context.input(2, window.input.rank()));
        requireDims(gradient, window.outputDims(filter.back()), "out_backprop");
        return gradient;
    }

    Convolver& convolver() { return m_convolver; }

private:
    ImageFormat m_format;
    Dims m_strides;
    Dims m_dilations;
    bool m_isDepthwise;
    Convolver m_convolver;
};

class Forward final : public ConvolutionKernel {
public:
    explicit Forward(const Node& node) : ConvolutionKernel(node), m_epilogue(node) {}

    void compute(Context& context) override {
        // Axes before those that the filter implies are all batches.
        const Tensor& x = context.input(0);
        const int batchRank = x.rank() - context.input(1).rank() + 1;
        require(batchRank >= 1 && batchRank < x.rank(), "a filter of the shape ", context.input(1).dims(),
                " does not fit an input of the shape ", x.dims());
        const Dims batch = x.dims().slice(0, batchRank);
        const Tensor images = imagesFrom(x.reshaped(Dims{batch.count()} + x.dims().slice(batchRank)));
        const Tensor weights =
            widened(context.input(1)).reshaped(groupedFilter(context.input(1).dims(), images.dims().back()));
        m_epilogue.prepare(context, weights.dims().back());
        Tensor result =
            convolver().forward(windowFor(context, images.dims(), weights.dims()), images,
                                {.weights = weights, .scale = m_epilogue.scale(), .bias = m_epilogue.bias()});
        result = format().fromChannelsLast(m_epilogue.normalizeUnlessFolded(context, std::move(result)));
        result = cast(m_epilogue.finish(context, std::move(result)), x.type());
        context.setOutput(0, result.reshaped(batch + result.dims().slice(1)));
    }

private:
    Epilogue m_epilogue;
};

/// Also what transposed convolutions are made of.
class InputGradient final : public ConvolutionKernel {
public:
    using ConvolutionKernel::ConvolutionKernel;

    void compute(Context& context) override {
        const Dims input = inputDims(context);
        const Tensor weights = widened(context.input(1)).reshaped(groupedFilter(context.input(1).dims(), input.back()));
        const Window window = windowFor(context, input, weights.dims());
        const Tensor gradient = gradientFrom(context, window, weights.dims());
        Tensor result = convolver().inputGradient(window, weights, gradient);
        if (isDepthwise() && !result.empty() && !isAllFinite(weights)) {
            result = select(missesANonFiniteWeight(window, weights), scalarOf(result.type(), NAN), result);
        }
        context.setOutput(0, cast(format().fromChannelsLast(std::move(result)), context.input(1).type()));
    }

private:
    /// TensorFlow's depthwise kernel multiplies each weight by zero for the pixels that it does not reach.
    static Tensor missesANonFiniteWeight(const Window& window, const Tensor& weights) {
        const Tensor flags = cast(unary(UnaryOp::LogicalNot, unary(UnaryOp::IsFinite, weights)), weights.type());
        const Tensor ones = broadcastTo(scalarOf(weights.type(), 1), window.outputDims(weights.dims().back()));
        const Dims byChannel{window.kernel.count(), window.channels(), weights.dims().back() / window.channels()};
        return binary(BinaryOp::Less, Convolver().inputGradient(window, flags, ones),
                      reduce(Reduction::Sum, flags.reshaped(byChannel), {0, 2}));
    }

    [[nodiscard]] Dims inputDims(const Context& context) const {
        const Dims sizes = context.input(0, 1).toDims();
        // Conv2DBackpropInput may be given the height and the width alone.
        if (sizes.rank() == 2) {
            return Dims{context.input(2, 4).dim(0)} + sizes + Dims{context.input(1, 4).dim(2)};
        }
        return format().toChannelsLast(sizes);
    }
};

class FilterGradient final : public ConvolutionKernel {
public:
    using ConvolutionKernel::ConvolutionKernel;

    void compute(Context& context) override {
        const Dims given = context.input(1, 1).toDims();
        const Tensor images = imagesFrom(context.input(0, given.rank()));
        const Dims filter = groupedFilter(given, images.dims().back());
        const Window window = windowFor(context, images.dims(), filter);
        const Tensor gradient = gradientFrom(context, window, filter);
        const Tensor result = convolver().filterGradient(window, images, filter, gradient);
        context.setOutput(0, cast(result.reshaped(given), context.input(0).type()));
    }
};

void extractImagePatches(Context& context) {
    const Tensor& images = context.input(0);
    const auto list = [&](std::string_view name) { return Dims(context.attr(name).asList().ints); };
    const Dims kernel = geometry::spatialEntries(context.node, list("ksizes"), images.rank(), "ksizes");
    const Window window = Window::of(context.node, images.dims(), kernel, list("strides"), list("rates"));
    const Tensor patches = extractPatches(window, images);
    context.setOutput(0, patches.reshaped(window.outputDims(patches.dim(1) * patches.dim(2))));
}

} // namespace

void registerConvolutionOps(Registry& registry) {
    registry.beginFamily("Convolution");
    constexpr TypeSet convolved = types::floats | TypeSet{DataType::Int32};
    registry.add<Forward>("Conv2D", convolved);
    for (const char* op :
         {"Conv3D", "DepthwiseConv2dNative", "_FusedConv2D", "_FusedConv3D", "_FusedDepthwiseConv2dNative"}) {
        registry.add<Forward>(op, types::floats);
    }
    registry.add<InputGradient>("Conv2DBackpropInput", convolved);
    for (const char* op : {"Conv3DBackpropInputV2", "DepthwiseConv2dNativeBackpropInput"}) {
        registry.add<InputGradient>(op, types::floats);
    }
    for (const char* op : {"Conv2DBackpropFilter", "Conv3DBackpropFilterV2", "DepthwiseConv2dNativeBackpropFilter"}) {
        registry.add<FilterGradient>(op, types::floats);
    }
    registry.add("ExtractImagePatches", types::plain, extractImagePatches);
    registry.add("ExtractVolumePatches", types::plain, extractImagePatches);
}

} // namespace jitscope::kernels
