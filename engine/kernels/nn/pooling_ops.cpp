#include "engine/kernels/core/cast.h"
#include "engine/kernels/core/dispatch.h"
#include "engine/kernels/core/image_format.h"
#include "engine/kernels/core/indexing.h"
#include "engine/kernels/core/integers.h"
#include "engine/kernels/core/magnitude.h"
#include "engine/kernels/core/movement.h"
#include "engine/kernels/core/parallel.h"
#include "engine/kernels/core/reduce.h"
#include "engine/kernels/families.h"
#include "engine/kernels/nn/patches.h"
#include "engine/kernels/onednn/library.h"
#include "engine/kernels/registry.h"

namespace jitscope::kernels {
namespace {

using Kind = onednn::Pooling::Kind;

/// The size and the strides are attributes, or the last two inputs of the ops that end in V2.
Dims listOf(const Context& context, std::string_view attr) {
    if (const AttrValue& list = context.attr(attr)) {
        return Dims(list.asList().ints);
    }
    return context.input(context.inputCount() - (attr == "ksize" ? 2 : 1), 1).toDims();
}

Window windowFor(const Context& context, const Dims& images) {
    require(images.rank() == 4 || images.rank() == 5, "cannot pool an input of the shape ", images);
    const Dims kernel = geometry::spatialEntries(context.node, listOf(context, "ksize"), images.rank(), "ksize");
    const Window window = Window::of(context.node, images, kernel, listOf(context, "strides"), {});
    for (int axis = 0; axis < kernel.rank(); ++axis) {
        require(window.before[axis] < kernel[axis] && window.after[axis] < kernel[axis],
                "the padding must be smaller than the window ", kernel);
    }
    return window;
}

/// [positions, 1]: how many pixels of each window are not padding.
Tensor pixelsPerWindow(Window window, DataType type) {
    window.input[window.input.rank() - 1] = 1;
    return reduce(Reduction::Sum, extractPatches(window, broadcastTo(scalarOf(type, 1), window.input)), {1});
}

/// For each entry of the output, where in the images its maximum is. The first of equal ones wins.
Tensor positionsOfMaxima(const Window& window, const Tensor& images) {
    const Tensor wide = cast(images, DataType::Float64);
    const Tensor patches = patchPixels(window);
    const std::int64_t channels = window.channels();
    const double* values = wide.data<double>();
    Tensor positions(DataType::Int64, window.outputDims(channels));
    std::int64_t* out = positions.mutableData<std::int64_t>();
    const std::span pixels = patches.values<std::int64_t>();
    for (std::int64_t i = 0; i < positions.size(); ++i) {
        out[i] = -1;
        for (const std::int64_t pixel : pixels.subspan(i / channels * patches.dim(1), patches.dim(1))) {
            const std::int64_t at = (pixel * channels) + (i % channels);
            if (at < wide.size() && (out[i] < 0 || values[at] > values[out[i]])) {
                out[i] = at;
            }
        }
    }
    return positions;
}

Tensor addAt(const Tensor& positions, const Tensor& gradient, const Dims& dims) {
    Tensor sums = Tensor::zeros(gradient.type(), {dims.count()});
    scatterRows(ScatterOp::Add, sums, positions, gradient);
    return sums.reshaped(dims);
}

template <typename T>
void addWhereClose(T* sums, const T* values, const T* maxima, const T* gradient, std::int64_t count) {
#pragma omp simd
    for (std::int64_t i = 0; i < count; ++i) {
        const T share = gradient[i];
        sums[i] += std::abs(values[i] - maxima[i]) < T(1e-5) ? share : 0;
    }
}

/// For volumes, TensorFlow gives the whole gradient to every element that is within a small distance of the maximum.
Tensor spreadOverTies(const Window& window, const Tensor& images, const Tensor& maxima, const Tensor& gradient) {
    requireDims(maxima, gradient.dims(), "orig_output");
    const DataType type = gradient.type() == DataType::Float32 ? DataType::Float32 : DataType::Float64;
    const std::array inputs{cast(images, type), cast(maxima, type), cast(gradient, type)};
    const Tensor patches = patchPixels(window);
    const std::int64_t channels = window.channels();
    const std::int64_t tapsPerImage = window.output.count() * window.kernel.count();
    Tensor sums = Tensor::zeros(type, window.input);
    dispatchFloat(type, [&]<typename T>() {
        T* out = sums.mutableData<T>();
        parallelFor(window.batch(), tapsPerImage * channels, [&](std::int64_t begin, std::int64_t end) {
            for (std::int64_t tap = begin * tapsPerImage; tap < end * tapsPerImage; ++tap) {
                const std::int64_t pixel = patches.data<std::int64_t>()[tap] * channels;
                const std::int64_t position = tap / patches.dim(1) * channels;
                if (pixel < sums.size()) {
                    addWhereClose(out + pixel, inputs[0].data<T>() + pixel, inputs[1].data<T>() + position,
                                  inputs[2].data<T>() + position, channels);
                }
            }
        });
    });
    return sums;
}

Kind kindOf(const Node& node) { return node.op.name().starts_with("Max") ? Kind::Maximum : Kind::Average; }

class Pool final : public Kernel {
public:
    explicit Pool(const Node& node) : m_format(node), m_kind(kindOf(node)), m_library(m_kind) {}

    void compute(Context& context) override {
        const Tensor images = m_format.toChannelsLast(widened(context.input(0)));
        const Dims kernel = m_format.toChannelsLast(listOf(context, "ksize"));
        Tensor result = m_kind == Kind::Maximum && kernel.back() > 1
                            ? poolChannels(context, images, kernel)
                            : poolPixels(windowFor(context, images.dims()), images, context.input(0).type());
        context.setOutput(0, cast(m_format.fromChannelsLast(std::move(result)), context.input(0).type()));
    }

private:
    Tensor poolPixels(const Window& window, const Tensor& images, DataType given) {
        const bool isForLibrary = images.type() == DataType::Float32 && onednn::suits(window);
        if (m_kind == Kind::Maximum) {
            // oneDNN starts from the lowest float32. That is wrong for other types and for volumes, but only if it
            // shows.
            Tensor maxima = isForLibrary ? m_library.forward(window, images) : Tensor();
            const bool startsRight = given == DataType::Float32 && window.kernel.rank() < 3;
            const bool isRight =
                maxima && (startsRight || largestMagnitude(maxima.values<float>()) < std::numeric_limits<float>::max());
            return isRight ? maxima : maximaOfPatches(window, cast(images, given));
        }
        if (isForLibrary) {
            return m_library.forward(window, images);
        }
        const Dims dims = window.outputDims(window.channels());
        const Tensor sums = reduce(Reduction::Sum, extractPatches(window, images), {1});
        return (sums / pixelsPerWindow(window, images.type())).reshaped(dims);
    }

    [[nodiscard]] Tensor poolChannels(const Context& context, const Tensor& images, const Dims& kernel) const {
        const std::int64_t group = kernel.back();
        require(kernel.rank() == images.rank() && kernel.count() == group && images.dims().back() % group == 0 &&
                    m_format.toChannelsLast(listOf(context, "strides")).back() == group,
                "pooling across channels needs a window that divides them, equals its stride and covers one pixel");
        const Dims groups = images.dims().with(images.rank() - 1, images.dims().back() / group) + Dims{group};
        return reduce(Reduction::Max, images.reshaped(groups), {-1});
    }

    ImageFormat m_format;
    Kind m_kind;
    onednn::Pooling m_library;
};

class PoolGradient final : public Kernel {
public:
    explicit PoolGradient(const Node& node) : m_format(node), m_kind(kindOf(node)), m_library(m_kind) {}

    void compute(Context& context) override {
        const bool isMaximum = m_kind == Kind::Maximum;
        const Tensor& given = context.input(isMaximum ? 2 : 1);
        const Tensor gradient = m_format.toChannelsLast(widened(given));
        const Tensor images = isMaximum ? m_format.toChannelsLast(cast(context.input(0), gradient.type())) : Tensor();
        const Window window =
            windowFor(context, isMaximum ? images.dims() : m_format.toChannelsLast(context.input(0, 1).toDims()));
        requireDims(gradient, window.outputDims(window.channels()), "the gradient");
        Tensor result = isMaximum && window.kernel.rank() == 3
                            ? spreadOverTies(window, images, m_format.toChannelsLast(context.input(1)), gradient)
                            : spread(window, images, gradient);
        context.setOutput(0, cast(m_format.fromChannelsLast(std::move(result)), given.type()));
    }

private:
    Tensor spread(const Window& window, const Tensor& images, const Tensor& gradient) {
        // oneDNN never chooses NaN or minus infinity, and TensorFlow does when it comes first.
        if (gradient.type() == DataType::Float32 && onednn::suits(window) && (!images || isAllFinite(images))) {
            return m_library.inputGradient(window, images, gradient);
        }
        if (m_kind == Kind::Maximum) {
            return addAt(positionsOfMaxima(window, images), gradient, window.input);
        }
        const Tensor counts = pixelsPerWindow(window, gradient.type());
        const Dims patches{counts.size(), window.kernel.count(), window.channels()};
        const Tensor shares = gradient.reshaped({patches[0], patches[2]}) / counts;
        return sumPatches(window, broadcastTo(shares.reshaped(patches.with(1, 1)), patches));
    }

    ImageFormat m_format;
    Kind m_kind;
    onednn::Pooling m_library;
};

/// Each window takes the entry of the third input at the first pixel that equals its maximum.
void maxPoolSecondGradient(Context& context) {
    const ImageFormat format(context.node);
    const Tensor images = format.toChannelsLast(context.input(0));
    const Tensor maxima = format.toChannelsLast(context.input(1));
    const Window window = windowFor(context, images.dims());
    requireDims(maxima, window.outputDims(window.channels()), "orig_output");
    requireDims(context.input(2), context.input(0).dims(), "the gradient");
    const Tensor pixels = patchPixels(window);
    const Tensor patches = extractPatches(window, images);
    const Tensor gradients = extractPatches(window, format.toChannelsLast(context.input(2)));
    const Tensor padding =
        integerScalar(DataType::Int64, window.batch() * window.input.slice(1, images.rank() - 1).count());
    const Dims dims{pixels.dim(0), 1, window.channels()};
    Tensor result = Tensor::zeros(images.type(), dims);
    for (std::int64_t tap = window.kernel.count(); tap-- > 0;) {
        const Tensor isInside =
            binary(BinaryOp::NotEqual, sliceAxis(pixels, 1, tap, 1).reshaped(dims.with(2, 1)), padding);
        const Tensor isMaximum = binary(BinaryOp::Equal, sliceAxis(patches, 1, tap, 1), maxima.reshaped(dims));
        result = select(binary(BinaryOp::LogicalAnd, isMaximum, isInside), sliceAxis(gradients, 1, tap, 1), result);
    }
    context.setOutput(0, format.fromChannelsLast(result.reshaped(maxima.dims())));
}

/// What the positions of MaxPoolWithArgmax lack when they count from the start of their own image.
Tensor batchOffsets(const Context& context, const Tensor& images) {
    Tensor offsets = Tensor::zeros(DataType::Int64, {images.dim(0), 1, 1, 1});
    for (std::int64_t i = 0; i < offsets.size() && !context.attr("include_batch_in_index").isTrue(); ++i) {
        offsets.mutableData<std::int64_t>()[i] = i * (images.size() / images.dim(0));
    }
    return offsets;
}

void maxPoolWithArgmax(Context& context) {
    const Tensor& images = context.input(0, 4);
    const Tensor positions = positionsOfMaxima(windowFor(context, images.dims()), images);
    context.setOutput(0, gather(images.reshaped({images.size()}), positions));
    context.setOutput(1, cast(positions - batchOffsets(context, images), context.attr("Targmax").asType()));
}

void maxPoolGradWithArgmax(Context& context) {
    const Tensor& images = context.input(0, 4);
    const Tensor positions = cast(context.input(2, 4), DataType::Int64) + batchOffsets(context, images);
    context.setOutput(0, addAt(positions, context.input(1, 4), images.dims()));
}

} // namespace

void registerPoolingOps(Registry& registry) {
    registry.beginFamily("Pooling");
    for (const char* op : {"MaxPool", "MaxPoolV2", "MaxPool3D"}) {
        registry.add<Pool>(op, types::reals);
    }
    for (const char* op : {"MaxPoolGrad", "MaxPoolGradV2", "MaxPool3DGrad"}) {
        registry.add<PoolGradient>(op, types::reals);
    }
    for (const char* op : {"MaxPoolGradGrad", "MaxPoolGradGradV2", "MaxPool3DGradGrad"}) {
        registry.add(op, types::reals, maxPoolSecondGradient);
    }
    registry.add<Pool>("AvgPool", types::floats);
    registry.add<Pool>("AvgPool3D", types::floats);
    registry.add<PoolGradient>("AvgPoolGrad", types::floats);
    registry.add<PoolGradient>("AvgPool3DGrad", types::floats);
    registry.add("MaxPoolWithArgmax", types::reals, maxPoolWithArgmax);
    registry.add("MaxPoolGradWithArgmax", types::reals, maxPoolGradWithArgmax);
}

} // namespace jitscope::kernels
