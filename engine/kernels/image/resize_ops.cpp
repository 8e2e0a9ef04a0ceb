#include "engine/graph/basics/text.h"
#include "engine/kernels/core/cast.h"
#include "engine/kernels/core/indexing.h"
#include "engine/kernels/core/integers.h"
#include "engine/kernels/families.h"
#include "engine/kernels/image/resampling.h"
#include "engine/kernels/registry.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace jitscope::kernels {
namespace {

/// Positions are floats, which count exactly up to here.
constexpr std::int64_t largestSide = 1 << 24;
/// About what a Resampling takes.
constexpr std::size_t bytesPerPosition = 128;

/// One axis of a resize. The arithmetic is in float, as TensorFlow's is, because it decides which pixel is read.
struct Axis {
    Axis(const Context& context, std::int64_t inputSize, std::int64_t outputSize)
        : from(inputSize), to(outputSize), alignsCorners(context.attr("align_corners").isTrue()),
          hasHalfPixels(context.attr("half_pixel_centers").isTrue()) {
        require(from > 0 && to > 0 && std::max(from, to) < largestSide, "cannot resize a side of ", from, " to ", to);
        require(!alignsCorners || !hasHalfPixels, "If half_pixel_centers is True, align_corners must be False.");
        requireRoom(from + to, bytesPerPosition, "a resized side");
        const std::int64_t shorter = alignsCorners && to > 1 ? 1 : 0;
        scale = static_cast<float>(from - shorter) / static_cast<float>(to - shorter);
    }

    [[nodiscard]] float sourceOf(std::int64_t position) const {
        const auto place = static_cast<float>(position);
        return hasHalfPixels ? ((place + 0.5F) * scale) - 0.5F : place * scale;
    }

    [[nodiscard]] std::int64_t nearestTo(std::int64_t position) const {
        const float source = (static_cast<float>(position) + (hasHalfPixels ? 0.5F : 0.F)) * scale;
        return std::min(static_cast<std::int64_t>(alignsCorners ? std::round(source) : source), from - 1);
    }

    std::int64_t from;
    std::int64_t to;
    bool alignsCorners;
    bool hasHalfPixels;
    float scale = 1;
};

/// Adds the terms of one output position.
using Method = void (*)(Resampling&, const Axis&, std::int64_t position);

void nearest(Resampling& map, const Axis& axis, std::int64_t position) { map.add(axis.nearestTo(position), 1); }

void bilinear(Resampling& map, const Axis& axis, std::int64_t position) {
    const float source = axis.sourceOf(position);
    const float fraction = source - std::floor(source);
    map.addBlend(static_cast<std::int64_t>(std::floor(source)), static_cast<std::int64_t>(std::ceil(source)), fraction);
}

/// Keys' cubic, whose slope at a distance of 1 is `slope`.
float cubic(float distance, float slope) {
    if (distance <= 1) {
        return ((((slope + 2) * distance) - (slope + 3)) * distance * distance) + 1;
    }
    return distance < 2 ? slope * (distance - 1) * (distance - 2) * (distance - 2) : 0;
}

void bicubic(Resampling& map, const Axis& axis, std::int64_t position) {
    const float source = axis.sourceOf(position);
    // TensorFlow reads its weights from a table of this many steps.
    constexpr float steps = 1024;
    const float fraction = std::nearbyint((source - std::floor(source)) * steps) / steps;
    for (int tap = -1; tap <= 2; ++tap) {
        const std::int64_t pixel = static_cast<std::int64_t>(std::floor(source)) + tap;
        const bool counts = !axis.hasHalfPixels || (pixel >= 0 && pixel < axis.from);
        const float weight = cubic(std::abs(static_cast<float>(tap) - fraction), axis.hasHalfPixels ? -0.5F : -0.75F);
        map.add(pixel, counts ? weight : 0);
    }
    map.normalize();
}

void area(Resampling& map, const Axis& axis, std::int64_t position) {
    const float first = axis.sourceOf(position);
    const float last = axis.sourceOf(position + 1);
    for (auto pixel = static_cast<std::int64_t>(first); static_cast<float>(pixel) < last; ++pixel) {
        const float covered =
            std::min(static_cast<float>(pixel + 1), last) - std::max(static_cast<float>(pixel), first);
        map.add(pixel, covered / axis.scale);
    }
}

Resampling resamplingOf(Method method, const Axis& axis) {
    Resampling map(axis.from);
    for (std::int64_t position = 0; position < axis.to; ++position) {
        method(map, axis, position);
        map.finishPosition();
    }
    return map;
}

Dims sizeFrom(const Context& context) {
    requireDims(context.input(1), {2}, "the size");
    return context.input(1).toDims();
}

/// The width goes first when there are fewer rows before the resize than after, because it is the slower pass.
Tensor resampled(const Tensor& images, const Resampling& rows, const Resampling& columns, bool gainsRows) {
    return gainsRows ? rows.apply(columns.apply(images, 2), 1) : columns.apply(rows.apply(images, 1), 2);
}

template <Method Terms> void resize(Context& context) {
    const Tensor images = cast(context.input(0, 4), DataType::Float32);
    const Dims size = sizeFrom(context);
    context.setOutput(0,
                      resampled(images, resamplingOf(Terms, Axis(context, images.dim(1), size[0])),
                                resamplingOf(Terms, Axis(context, images.dim(2), size[1])), size[0] > images.dim(1)));
}

/// The second input is the original images, or their size.
template <Method Terms> void resizeGrad(Context& context) {
    const Tensor& original = context.input(1);
    const bool hasImages = original.rank() == 4;
    const DataType type = hasImages ? original.type() : context.input(0).type();
    const Dims size = hasImages ? original.dims().slice(1, 3) : sizeFrom(context);
    const Tensor gradient = cast(context.input(0, 4), type == DataType::Float64 ? type : DataType::Float32);
    const Resampling rows = resamplingOf(Terms, Axis(context, size[0], gradient.dim(1))).transposed();
    const Resampling columns = resamplingOf(Terms, Axis(context, size[1], gradient.dim(2))).transposed();
    context.setOutput(0, cast(resampled(gradient, rows, columns, size[0] > gradient.dim(1)), type));
}

void resizeNearest(Context& context) {
    Tensor images = context.input(0, 4);
    const Dims size = sizeFrom(context);
    for (const int side : {2, 1}) {
        const Axis axis(context, images.dim(side), size[side - 1]);
        Tensor sources = positionsUpTo(axis.to);
        for (std::int64_t& source : sources.mutableValues<std::int64_t>()) {
            source = axis.nearestTo(source);
        }
        images = gather(images, sources, side);
    }
    context.setOutput(0, std::move(images));
}

struct SamplingKernel {
    std::string_view name;
    float radius;
    float (*weight)(float distance);
};

template <int Radius> float lanczos(float distance) {
    const float angle = std::numbers::pi_v<float> * distance;
    if (distance <= 1e-3F) {
        return 1;
    }
    return distance > Radius ? 0 : Radius * std::sin(angle) * std::sin(angle / Radius) / (angle * angle);
}

float mitchell(float x) {
    if (x < 1) {
        return ((((21 * x) - 36) * x * x) + 16) / 18;
    }
    return x < 2 ? (2 - x) * (2 - x) * (8 - (7 * x)) / 18 : 0;
}

const SamplingKernel& samplingKernelNamed(const std::string& name) {
    static constexpr std::array<SamplingKernel, 8> kernels{{
        {"lanczos1", 1, lanczos<1>},
        {"lanczos3", 3, lanczos<3>},
        {"lanczos5", 5, lanczos<5>},
        {"gaussian", 1.5, [](float x) { return x < 1.5F ? std::exp(-2 * x * x) : 0.F; }},
        {"box", 1, [](float x) { return x < 0.5F ? 1.F : (x == 0.5F ? 0.5F : 0.F); }},
        {"triangle", 1, [](float x) { return std::max(1 - x, 0.F); }},
        {"keyscubic", 2, [](float x) { return cubic(x, -0.5F); }},
        {"mitchellcubic", 2, mitchell},
    }};
    const auto* found = std::ranges::find(kernels, lowered(name), &SamplingKernel::name);
    require(found != kernels.end(), "there is no sampling kernel ", printable(name));
    return *found;
}

/// `side` is 0 for the height and 1 for the width. TensorFlow reads the same number of pixels for each position, some
/// with a weight of zero, which shows when one is not finite; `readsSpans` does that too.
Resampling scaledAndTranslated(const Context& context, int side, const Axis& axis, bool readsSpans) {
    const SamplingKernel& kernel = samplingKernelNamed(context.attr("kernel_type").asString());
    const auto scale = static_cast<float>(context.input(2).numberAt(side));
    require(scale > 0, "the scale must be greater than zero");
    const float step = 1 / scale;
    const auto shift = static_cast<float>(context.input(3).numberAt(side));
    const float stretch = context.attr("antialias").isTrue() ? std::max(step, 1.F) : 1;
    const auto size = static_cast<float>(axis.from);
    const auto span = static_cast<std::int64_t>(std::min((2 * std::ceil(kernel.radius * stretch)) + 1, size));
    Resampling map(axis.from);
    for (std::int64_t position = 0; position < axis.to; ++position) {
        std::int64_t first = 0;
        std::int64_t pixel = 0;
        const float centre = (static_cast<float>(position) + 0.5F - shift) * step;
        if (centre >= 0 && centre <= size) {
            const auto inside = [size](float x) { return static_cast<std::int64_t>(std::clamp(x, 0.F, size - 1)); };
            const std::int64_t last = inside(std::floor(centre + (kernel.radius * stretch) - 0.5F));
            first = inside(std::ceil(centre - (kernel.radius * stretch) - 0.5F));
            for (pixel = first; pixel <= last; ++pixel) {
                map.add(pixel, kernel.weight(std::abs((static_cast<float>(pixel) + 0.5F - centre) * (1 / stretch))));
            }
            map.normalize();
        }
        for (; readsSpans && pixel < std::min(first + span, axis.from); ++pixel) {
            map.add(pixel, 0);
        }
        map.finishPosition();
    }
    return map;
}

void scaleAndTranslate(Context& context) {
    const Tensor images = cast(context.input(0, 4), DataType::Float32);
    const Dims size = sizeFrom(context);
    context.setOutput(0, resampled(images, scaledAndTranslated(context, 0, Axis(context, images.dim(1), size[0]), true),
                                   scaledAndTranslated(context, 1, Axis(context, images.dim(2), size[1]), true),
                                   size[0] > images.dim(1)));
}

void scaleAndTranslateGrad(Context& context) {
    const Tensor& gradient = context.input(0, 4);
    const auto back = [&](int side) {
        const Axis axis(context, context.input(1, 4).dim(side + 1), gradient.dim(side + 1));
        return scaledAndTranslated(context, side, axis, false).transposed();
    };
    context.setOutput(0, resampled(gradient, back(0), back(1), false));
}

} // namespace

void registerResizeOps(Registry& registry) {
    registry.beginFamily("Images");
    registry.add("ResizeBilinear", types::reals, resize<bilinear>);
    registry.add("ResizeBilinearGrad", types::floats, resizeGrad<bilinear>);
    registry.add("ResizeBicubic", types::reals, resize<bicubic>);
    registry.add("ResizeBicubicGrad", types::floats, resizeGrad<bicubic>);
    registry.add("ResizeArea", types::reals, resize<area>);
    registry.add("ResizeNearestNeighbor", types::reals, resizeNearest);
    registry.add("ResizeNearestNeighborGrad", types::reals, resizeGrad<nearest>);
    registry.add("ScaleAndTranslate", types::reals, scaleAndTranslate);
    registry.add("ScaleAndTranslateGrad", types::float32, scaleAndTranslateGrad);
}

} // namespace jitscope::kernels
