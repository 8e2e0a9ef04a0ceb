#include "engine/kernels/core/cast.h"
#include "engine/kernels/core/parallel.h"
#include "engine/kernels/core/reduce.h"
#include "engine/kernels/families.h"
#include "engine/kernels/registry.h"

#include <algorithm>
#include <cmath>

namespace jitscope::kernels {
namespace {

using Pixel = std::array<double, 3>;

/// The hue is in turns.
Pixel hsvOf(const Pixel& rgb) {
    const auto [red, green, blue] = rgb;
    const double value = std::max({red, green, blue});
    const double range = value - std::min({red, green, blue});
    double sixths = 0;
    if (range > 0) {
        sixths = red == value ? (green - blue) / range
                              : (green == value ? 2 + ((blue - red) / range) : 4 + ((red - green) / range));
    }
    return {(sixths / 6) + (sixths < 0 ? 1 : 0), value > 0 ? range / value : 0, value};
}

/// How much of each channel the pure colour of a hue has.
Pixel pureColourOf(double hue) {
    const auto share = [](double amount) { return std::clamp(amount, 0.0, 1.0); };
    return {share(std::abs((6 * hue) - 3) - 1), share(2 - std::abs((6 * hue) - 2)), share(2 - std::abs((6 * hue) - 4))};
}

Pixel rgbOf(const Pixel& hsv) {
    const auto [hue, saturation, value] = hsv;
    Pixel rgb = pureColourOf(hue);
    for (double& channel : rgb) {
        channel = (1 - saturation + (saturation * channel)) * value;
    }
    return rgb;
}

template <typename Change> void changePixels(Context& context, const Change& change) {
    const DataType type = context.input(0).type();
    Tensor images = cast(context.take(0), DataType::Float64);
    require(images.rank() > 0 && images.dims().back() == 3, "images of the shape ", images.dims(),
            " do not have three channels");
    images.makeExclusive();
    auto* channels = images.mutableData<double>();
    parallelFor(images.size() / 3, 30, [&](std::int64_t begin, std::int64_t end) {
        for (double* pixel = channels + (3 * begin); pixel < channels + (3 * end); pixel += 3) {
            std::ranges::copy(change(Pixel{pixel[0], pixel[1], pixel[2]}), pixel);
        }
    });
    context.setOutput(0, cast(std::move(images), type));
}

/// The least and the greatest channel keep their values, so this works for negative ones too.
void adjustHue(Context& context) {
    changePixels(context, [delta = context.input(1, 0).numberAt(0)](const Pixel& rgb) {
        const double hue = hsvOf(rgb)[0] + delta;
        const auto [least, greatest] = std::ranges::minmax(rgb);
        Pixel turned = pureColourOf(hue - std::floor(hue));
        for (double& channel : turned) {
            channel = least + (channel * (greatest - least));
        }
        return turned;
    });
}

void adjustSaturation(Context& context) {
    changePixels(context, [scale = context.input(1, 0).numberAt(0)](const Pixel& rgb) {
        const auto [hue, saturation, value] = hsvOf(rgb);
        return rgbOf({hue, std::min(1.0, std::max(0.0, saturation * scale)), value});
    });
}

void adjustContrast(Context& context) {
    const Tensor images = widened(context.input(0));
    requireMinimumRank(images, 3, "the images");
    const Tensor means = reduce(Reduction::Mean, images, {-3, -2}, true);
    context.setOutput(0, cast(((images - means) * context.input(1, 0)) + means, context.input(0).type()));
}

/// Values outside the range count for the bins at its ends.
void histogram(Context& context) {
    requireDims(context.input(1), {2}, "value_range");
    const double low = context.input(1).numberAt(0);
    const double high = context.input(1).numberAt(1);
    const std::int64_t bins = context.input(2, 0).toInteger();
    require(low < high && bins > 0, "value_range must ascend, and nbins must be positive");
    const double width = (high / static_cast<double>(bins)) - (low / static_cast<double>(bins));
    Tensor counts = Tensor::zeros(DataType::Int64, {bins});
    const std::span countOf = counts.mutableValues<std::int64_t>();
    const Tensor values = cast(context.input(0), DataType::Float64);
    for (const double value : values.values<double>()) {
        require(!std::isnan(value), "a histogram cannot count NaN");
        const double place = (value - low) / width;
        ++countOf[place > 0 ? static_cast<std::size_t>(std::min(place, static_cast<double>(bins - 1))) : 0];
    }
    context.setOutput(0, cast(std::move(counts), context.attr("dtype").asType()));
}

} // namespace

void registerColourOps(Registry& registry) {
    registry.beginFamily("Images");
    registry.add("RGBToHSV", types::floats, [](Context& context) { changePixels(context, hsvOf); });
    registry.add("HSVToRGB", types::floats, [](Context& context) { changePixels(context, rgbOf); });
    constexpr TypeSet adjusted{DataType::Float16, DataType::Float32};
    registry.add("AdjustHue", adjusted, adjustHue);
    registry.add("AdjustSaturation", adjusted, adjustSaturation);
    registry.add("AdjustContrastv2", adjusted, adjustContrast);
    registry.add("HistogramFixedWidth", types::reals, histogram);
}

} // namespace jitscope::kernels
