#include "engine/kernels/core/cast.h"
#include "engine/kernels/data/distributions.h"
#include "engine/kernels/data/random.h"
#include "engine/kernels/families.h"
#include "engine/kernels/registry.h"

#include <algorithm>
#include <cmath>
#include <limits>

/// Ops on boxes of whole pixels.
namespace jitscope::kernels {
namespace {

/// Towards zero. What is far outside any image, or no number, stays outside.
std::int64_t pixelAt(float place) {
    constexpr float far = 1e12F;
    return static_cast<std::int64_t>(std::isnan(place) ? -far : std::clamp(place, -far, far));
}

/// Where a glimpse starts on one axis. The second version takes some offsets as corners, not as middles.
std::int64_t glimpseStart(const Context& context, float offset, std::int64_t imageSide, std::int64_t glimpseSide) {
    const bool isNormalized = context.attr("normalized").isTrue();
    const bool isCentred = context.attr("centered").isTrue();
    const bool isMiddle = context.node.op.name() == "ExtractGlimpse" || (isNormalized && isCentred);
    const auto side = static_cast<float>(imageSide);
    float place = isNormalized ? offset * side : offset;
    if (isCentred) {
        place = (isMiddle ? place / 2 : place) + (side / 2);
    }
    return pixelAt(isMiddle ? place - (static_cast<float>(glimpseSide) / 2) : place);
}

struct Statistics {
    float least = std::numeric_limits<float>::infinity();
    float most = -std::numeric_limits<float>::infinity();
    double mean = 0;
    double deviation = 0;
};

Statistics statisticsOf(std::span<const float> values, std::size_t first, std::size_t step) {
    Statistics result;
    double squares = 0;
    double count = 0;
    for (std::size_t index = first; index < values.size(); index += step) {
        result.least = std::min(result.least, values[index]);
        result.most = std::max(result.most, values[index]);
        result.mean += values[index];
        squares += static_cast<double>(values[index]) * values[index];
        ++count;
    }
    result.mean /= count;
    result.deviation = std::sqrt(std::max((squares / count) - (result.mean * result.mean), 0.0));
    return result;
}

/// Uniform noise spans the values of the image. Gaussian noise goes by each channel, and is clipped to its values.
void fillWithNoise(const Context& context, std::span<const float> image, std::size_t depth, std::span<float> glimpse) {
    const std::string& noise = context.attr("noise").asString();
    if (noise == "zero" || image.empty()) {
        return;
    }
    const bool isUniform = noise.empty() ? context.attr("uniform_noise").isTrue() : noise == "uniform";
    const Tensor drawn = (isUniform ? uniformTensor : normalTensor)(takeFromNode(context, glimpse.size()),
                                                                    DataType::Float32, Dims{std::ssize(glimpse)});
    const std::size_t step = isUniform ? 1 : depth;
    for (std::size_t channel = 0; channel < step; ++channel) {
        const Statistics values = statisticsOf(image, channel, step);
        for (std::size_t index = channel; index < glimpse.size(); index += step) {
            const float number = drawn.data<float>()[index];
            const auto normal = static_cast<float>(values.mean + (number * values.deviation));
            glimpse[index] = isUniform ? values.least + (number * (values.most - values.least))
                                       : std::max(values.least, std::min(normal, values.most));
        }
    }
}

void extractGlimpse(Context& context) {
    const Tensor& images = context.input(0, 4);
    requireDims(context.input(1), {2}, "the size");
    requireDims(context.input(2), {images.dim(0), 2}, "the offsets");
    const Dims size = context.input(1).toDims();
    require(size[0] >= 0 && size[1] >= 0, "the size ", size, " is negative");
    const std::int64_t height = images.dim(1);
    const std::int64_t width = images.dim(2);
    const std::int64_t depth = images.dim(3);
    Tensor result = Tensor::zeros(DataType::Float32, Dims{images.dim(0)} + size + Dims{depth});
    for (std::int64_t index = 0; index < images.dim(0) && result.size() > 0; ++index) {
        const std::span image = images.values<float>().subspan(index * height * width * depth, height * width * depth);
        const std::int64_t count = size.count() * depth;
        const std::span glimpse(result.mutableData<float>() + (index * count), count);
        const float* offset = context.input(2).data<float>() + (2 * index);
        const std::int64_t top = glimpseStart(context, offset[0], height, size[0]);
        const std::int64_t left = glimpseStart(context, offset[1], width, size[1]);
        if (top < 0 || left < 0 || top + size[0] > height || left + size[1] > width) {
            fillWithNoise(context, image, depth, glimpse);
        }
        const std::int64_t first = std::max<std::int64_t>(left, 0);
        const std::int64_t columns = std::min(left + size[1], width) - first;
        for (std::int64_t row = std::max<std::int64_t>(top, 0); row < std::min(top + size[0], height) && columns > 0;
             ++row) {
            std::copy_n(&image[((row * width) + first) * depth], columns * depth,
                        &glimpse[(((row - top) * size[1]) + first - left) * depth]);
        }
    }
    context.setOutput(0, std::move(result));
}

using Colour = std::array<float, 4>;

std::vector<Colour> paletteOf(const Context& context, std::int64_t depth) {
    std::vector<Colour> palette;
    if (context.inputCount() > 2) {
        const Tensor& given = context.input(2, 2);
        require(given.dim(1) >= depth, "the colours have fewer channels than the images' ", depth);
        for (std::int64_t row = 0; row < given.dim(0); ++row) {
            std::copy_n(given.data<float>() + (row * given.dim(1)), depth, palette.emplace_back().begin());
        }
    }
    if (!palette.empty()) {
        return palette;
    }
    if (depth == 1) {
        return {{1, 1, 1, 1}};
    }
    return {{1, 1, 0, 1},     {0, 0, 1, 1},   {1, 0, 0, 1},   {0, 1, 0, 1}, {0.5, 0, 0.5, 1},
            {0.5, 0.5, 0, 1}, {0.5, 0, 0, 1}, {0, 0, 0.5, 1}, {0, 1, 1, 1}, {1, 0, 1, 1}};
}

/// Draws those parts of the outline that lie within the image.
void drawBox(float* image, const Dims& dims, const float* box, const Colour& colour) {
    const auto place = [&](int edge) { return pixelAt(box[edge] * static_cast<float>(dims[1 + (edge % 2)] - 1)); };
    const std::int64_t top = place(0);
    const std::int64_t left = place(1);
    const std::int64_t bottom = place(2);
    const std::int64_t right = place(3);
    if (top > bottom || left > right) {
        return;
    }
    const auto fill = [&](std::int64_t firstRow, std::int64_t lastRow, std::int64_t first, std::int64_t last) {
        for (std::int64_t row = std::max<std::int64_t>(firstRow, 0); row <= std::min(lastRow, dims[1] - 1); ++row) {
            for (std::int64_t x = std::max<std::int64_t>(first, 0); x <= std::min(last, dims[2] - 1); ++x) {
                std::copy_n(colour.begin(), dims[3], image + (((row * dims[2]) + x) * dims[3]));
            }
        }
    };
    fill(top, top, left, right);
    fill(bottom, bottom, left, right);
    fill(top, bottom, left, left);
    fill(top, bottom, right, right);
}

void drawBoxes(Context& context) {
    const Tensor images = cast(context.input(0, 4), DataType::Float32);
    const Tensor& boxes = context.input(1, 3);
    requireDims(boxes, {images.dim(0), boxes.dim(1), 4}, "the boxes");
    const std::int64_t depth = images.dim(3);
    require(depth == 1 || depth == 3 || depth == 4, "the images must have 1, 3 or 4 channels, not ", depth);
    const std::vector<Colour> palette = paletteOf(context, depth);
    Tensor result(DataType::Float32, images.dims());
    std::ranges::copy(images.values<float>(), result.mutableData<float>());
    for (std::int64_t index = 0; index < images.dim(0); ++index) {
        for (std::int64_t box = 0; box < boxes.dim(1); ++box) {
            drawBox(result.mutableData<float>() + (index * images.dims().slice(1).count()), images.dims(),
                    boxes.data<float>() + (4 * ((index * boxes.dim(1)) + box)), palette[box % palette.size()]);
        }
    }
    context.setOutput(0, cast(std::move(result), context.input(0).type()));
}

} // namespace

void registerBoxImageOps(Registry& registry) {
    registry.beginFamily("Images");
    for (const char* op : {"ExtractGlimpse", "ExtractGlimpseV2"}) {
        registry.add(op, types::float32, extractGlimpse);
    }
    for (const char* op : {"DrawBoundingBoxes", "DrawBoundingBoxesV2"}) {
        registry.add(op, TypeSet{DataType::Float32, DataType::Float16}, drawBoxes);
    }
}

} // namespace jitscope::kernels
