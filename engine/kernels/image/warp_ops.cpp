#include "engine/kernels/core/cast.h"
#include "engine/kernels/core/parallel.h"
#include "engine/kernels/families.h"
#include "engine/kernels/registry.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace jitscope::kernels {
namespace {

struct Point {
    float y;
    float x;
};

/// Reads one float32 image at any place. Pixels outside it have a fixed value.
class Sampler {
public:
    Sampler(const Tensor& images, std::int64_t index, float outside)
        : m_height(images.dim(1)), m_width(images.dim(2)), m_depth(images.dim(3)),
          m_pixels(images.data<float>() + (index * m_height * m_width * m_depth)), m_outside(outside) {}

    [[nodiscard]] bool contains(Point at) const {
        return at.y >= 0 && at.y <= static_cast<double>(m_height - 1) && at.x >= 0 &&
               at.x <= static_cast<double>(m_width - 1);
    }

    void readNearest(Point at, float* out) const {
        const float* pixel = find({std::round(at.y), std::round(at.x)});
        for (std::int64_t channel = 0; channel < m_depth; ++channel) {
            out[channel] = valueOf(pixel, channel);
        }
    }

    void readBilinear(Point at, float* out) const {
        const Point low{std::floor(at.y), std::floor(at.x)};
        const Point high{std::ceil(at.y), std::ceil(at.x)};
        const std::array corners{find(low), find({low.y, high.x}), find({high.y, low.x}), find(high)};
        const auto between = [](float a, float b, float fraction) { return a + ((b - a) * fraction); };
        for (std::int64_t channel = 0; channel < m_depth; ++channel) {
            const float top = between(valueOf(corners[0], channel), valueOf(corners[1], channel), at.x - low.x);
            const float bottom = between(valueOf(corners[2], channel), valueOf(corners[3], channel), at.x - low.x);
            out[channel] = between(top, bottom, at.y - low.y);
        }
    }

    /// The same as a weighted sum, which always reads the next pixel too. That differs where a value is not finite.
    void readWeighted(Point at, float* out) const {
        const Point low{std::floor(at.y), std::floor(at.x)};
        const Point high{low.y + 1, low.x + 1};
        const std::array corners{find(low), find({low.y, high.x}), find({high.y, low.x}), find(high)};
        for (std::int64_t channel = 0; channel < m_depth; ++channel) {
            const auto along = [&](const float* left, const float* right) {
                return ((high.x - at.x) * valueOf(left, channel)) + ((at.x - low.x) * valueOf(right, channel));
            };
            out[channel] =
                ((high.y - at.y) * along(corners[0], corners[1])) + ((at.y - low.y) * along(corners[2], corners[3]));
        }
    }

    void readOutside(float* out) const { std::fill_n(out, m_depth, m_outside); }

private:
    [[nodiscard]] const float* find(Point at) const {
        if (!contains(at)) {
            return nullptr;
        }
        return m_pixels + (((static_cast<std::int64_t>(at.y) * m_width) + static_cast<std::int64_t>(at.x)) * m_depth);
    }
    [[nodiscard]] float valueOf(const float* pixel, std::int64_t channel) const {
        return pixel != nullptr ? pixel[channel] : m_outside;
    }

    std::int64_t m_height;
    std::int64_t m_width;
    std::int64_t m_depth;
    const float* m_pixels;
    float m_outside;
};

using Reader = void (Sampler::*)(Point, float*) const;

/// Fills `result` by asking `locate(sampler, image, row, column)` where each pixel comes from, if from anywhere.
template <typename Locate>
void warp(Tensor& result, const Tensor& images, std::span<const std::int64_t> imageOf, Reader read, float outside,
          const Locate& locate) {
    float* out = result.mutableData<float>();
    const std::int64_t rowSize = result.dim(2) * result.dim(3);
    parallelFor(rowSize > 0 ? result.size() / rowSize : 0, 10 * rowSize, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t row = begin; row < end; ++row) {
            const std::int64_t index = row / result.dim(1);
            const Sampler sampler(images, imageOf.empty() ? index : imageOf[index], outside);
            for (std::int64_t column = 0; column < result.dim(2); ++column) {
                const std::optional<Point> at = locate(sampler, index, row % result.dim(1), column);
                float* pixel = out + (row * rowSize) + (column * result.dim(3));
                if (at) {
                    (sampler.*read)(*at, pixel);
                } else {
                    sampler.readOutside(pixel);
                }
            }
        }
    });
}

Tensor outputFor(const Tensor& images, std::int64_t count, const Tensor& size) {
    requireDims(size, {2}, "the output size");
    const Dims sides = size.toDims();
    require(sides[0] > 0 && sides[1] > 0, "the output size ", sides, " must be positive");
    return {DataType::Float32, Dims{count} + sides + Dims{images.dim(3)}};
}

/// Where sample `position` of `count` lies between two edges of a box, which are fractions of the side.
float alongBox(float first, float last, std::int64_t side, std::int64_t position, std::int64_t count) {
    const auto span = static_cast<float>(side - 1);
    if (count == 1) {
        return 0.5F * (first + last) * span;
    }
    return (first * span) + (static_cast<float>(position) * ((last - first) * span / static_cast<float>(count - 1)));
}

void cropAndResize(Context& context) {
    const Tensor images = cast(context.input(0, 4), DataType::Float32);
    const std::vector<std::int64_t> imageOf = context.input(2).toIntegers();
    const std::span boxes = context.input(1).values<float>();
    require(boxes.size() == 4 * imageOf.size(), "boxes of the shape ", context.input(1).dims(), " do not fit ",
            imageOf.size(), " box indices");
    require(std::ranges::all_of(boxes, [](float edge) { return std::isfinite(edge); }), "a box is not finite");
    for (const std::int64_t index : imageOf) {
        require(index >= 0 && index < images.dim(0), "the box index ", index, " is not in [0, ", images.dim(0), ")");
    }
    Tensor result = outputFor(images, std::ssize(imageOf), context.input(3));
    warp(result, images, imageOf,
         context.attr("method").asString() == "nearest" ? &Sampler::readNearest : &Sampler::readBilinear,
         context.attr("extrapolation_value").asFloat(),
         [&](const Sampler& sampler, std::int64_t index, std::int64_t row, std::int64_t column) {
             const float* box = &boxes[4 * index];
             const Point at{alongBox(box[0], box[2], images.dim(1), row, result.dim(1)),
                            alongBox(box[1], box[3], images.dim(2), column, result.dim(2))};
             return sampler.contains(at) ? std::optional(at) : std::nullopt;
         });
    context.setOutput(0, std::move(result));
}

/// One pixel of a crop, as its two gradients see it.
struct CropSample {
    std::int64_t box = 0;
    /// How far along its box it lies, from 0 to 1.
    Point along;
    /// The first element of the top left, top right, bottom left and bottom right pixel around it.
    std::array<std::int64_t, 4> corners;
    /// How far it lies from the first of those.
    Point fraction;
    const float* gradient = nullptr;
};

/// Visits the pixels that lie inside their image. As in TensorFlow, a box with an index out of range has none.
template <typename Visit>
void forEachCropSample(const Tensor& gradient, const Dims& images, const Tensor& boxes, const Tensor& boxIndices,
                       const Visit& visit) {
    requireDims(boxes, {gradient.dim(0), 4}, "the boxes");
    requireDims(boxIndices, {gradient.dim(0)}, "the box indices");
    require(images.rank() == 4 && images[1] > 0 && images[2] > 0 && images[3] == gradient.dim(3),
            "a gradient of the shape ", gradient.dims(), " does not fit images of the shape ", images);
    const std::vector<std::int64_t> imageOf = boxIndices.toIntegers();
    const auto share = [](std::int64_t position, std::int64_t count) {
        return count > 1 ? static_cast<float>(position) / static_cast<float>(count - 1) : 0.5F;
    };
    for (std::int64_t pixel = 0; pixel * images[3] < gradient.size(); ++pixel) {
        const std::int64_t column = pixel % gradient.dim(2);
        const std::int64_t row = pixel / gradient.dim(2) % gradient.dim(1);
        const std::int64_t index = pixel / gradient.dim(2) / gradient.dim(1);
        const float* box = boxes.data<float>() + (4 * index);
        const Point at{alongBox(box[0], box[2], images[1], row, gradient.dim(1)),
                       alongBox(box[1], box[3], images[2], column, gradient.dim(2))};
        if (imageOf[index] >= 0 && imageOf[index] < images[0] && at.y >= 0 &&
            at.y <= static_cast<double>(images[1] - 1) && at.x >= 0 && at.x <= static_cast<double>(images[2] - 1)) {
            const auto place = [&](float y, float x) {
                return ((((imageOf[index] * images[1]) + static_cast<std::int64_t>(y)) * images[2]) +
                        static_cast<std::int64_t>(x)) *
                       images[3];
            };
            const Point low{std::floor(at.y), std::floor(at.x)};
            const Point high{std::ceil(at.y), std::ceil(at.x)};
            visit(CropSample{index,
                             {share(row, gradient.dim(1)), share(column, gradient.dim(2))},
                             {place(low.y, low.x), place(low.y, high.x), place(high.y, low.x), place(high.y, high.x)},
                             {at.y - low.y, at.x - low.x},
                             gradient.data<float>() + (pixel * images[3])});
        }
    }
}

void cropGradientOfImages(Context& context) {
    Tensor result = Tensor::zeros(DataType::Float32, context.input(3, 1).toDims());
    auto* sums = result.mutableData<float>();
    const bool isNearest = context.attr("method").asString() == "nearest";
    forEachCropSample(context.input(0, 4), result.dims(), context.input(1), context.input(2),
                      [&](const CropSample& sample) {
                          const auto add = [&](std::size_t corner, float weight) {
                              for (std::int64_t channel = 0; channel < result.dim(3); ++channel) {
                                  sums[sample.corners[corner] + channel] += weight * sample.gradient[channel];
                              }
                          };
                          const auto [down, right] = sample.fraction;
                          if (isNearest) {
                              add((down >= 0.5F ? 2 : 0) + (right >= 0.5F ? 1 : 0), 1);
                              return;
                          }
                          add(0, (1 - down) * (1 - right));
                          add(1, (1 - down) * right);
                          add(2, down * (1 - right));
                          add(3, down * right);
                      });
    context.setOutput(0, cast(std::move(result), context.attr("T").asType()));
}

void cropGradientOfBoxes(Context& context) {
    const Tensor images = cast(context.input(1, 4), DataType::Float32);
    Tensor result = Tensor::zeros(DataType::Float32, context.input(2).dims());
    auto* sums = result.mutableData<float>();
    forEachCropSample(
        context.input(0, 4), images.dims(), context.input(2), context.input(3), [&](const CropSample& sample) {
            const auto [down, right] = sample.fraction;
            float* edges = sums + (4 * sample.box);
            for (std::int64_t channel = 0; channel < images.dim(3); ++channel) {
                const auto rise = [&, pixels = images.data<float>() + channel](std::size_t from, std::size_t to) {
                    return pixels[sample.corners[to]] - pixels[sample.corners[from]];
                };
                const float byY = (((1 - right) * rise(0, 2)) + (right * rise(1, 3))) * sample.gradient[channel] *
                                  static_cast<float>(images.dim(1) - 1);
                const float byX = (((1 - down) * rise(0, 1)) + (down * rise(2, 3))) * sample.gradient[channel] *
                                  static_cast<float>(images.dim(2) - 1);
                edges[0] += byY * (1 - sample.along.y);
                edges[1] += byX * (1 - sample.along.x);
                edges[2] += byY * sample.along.y;
                edges[3] += byX * sample.along.x;
            }
        });
    context.setOutput(0, std::move(result));
}

enum class FillMode : std::uint8_t { Constant, Nearest, Wrap, Reflect };

FillMode fillModeNamed(const std::string& name) {
    if (name == "REFLECT" || name == "WRAP") {
        return name == "WRAP" ? FillMode::Wrap : FillMode::Reflect;
    }
    return name == "NEAREST" ? FillMode::Nearest : FillMode::Constant;
}

/// Brings a coordinate from outside an image back in.
float folded(float place, float side, FillMode mode) {
    if (mode == FillMode::Constant || (place >= 0 && place <= side - 1)) {
        return place;
    }
    if (mode == FillMode::Wrap && side > 1) {
        const float turns = std::trunc(std::abs(place) / (side - 1));
        place += side * (place < 0 ? turns + 1 : -turns);
    } else if (mode == FillMode::Reflect) {
        const float phase = std::fmod(place < 0 ? -place - 1 : place, 2 * side);
        place = phase >= side ? (2 * side) - 1 - phase : phase;
    }
    return std::max(std::min(place, side - 1), 0.F);
}

void projectiveTransform(Context& context) {
    const Tensor images = cast(context.input(0, 4), DataType::Float32);
    const Tensor& transforms = context.input(1, 2);
    requireDims(transforms, {transforms.dim(0) == 1 ? 1 : images.dim(0), 8}, "the transforms");
    const FillMode mode = fillModeNamed(context.attr("fill_mode").asString());
    Tensor result = outputFor(images, images.dim(0), context.input(2));
    warp(result, images, {},
         context.attr("interpolation").asString() == "NEAREST" ? &Sampler::readNearest : &Sampler::readWeighted,
         context.inputCount() > 3 ? context.input(3).item<float>() : 0,
         [&](const Sampler& /*sampler*/, std::int64_t index, std::int64_t row, std::int64_t column) {
             const float* t = transforms.data<float>() + (transforms.dim(0) == 1 ? 0 : 8 * index);
             const auto x = static_cast<float>(column);
             const auto y = static_cast<float>(row);
             const float depth = (t[6] * x) + (t[7] * y) + 1;
             const Point at{folded(((t[3] * x) + (t[4] * y) + t[5]) / depth, static_cast<float>(images.dim(1)), mode),
                            folded(((t[0] * x) + (t[1] * y) + t[2]) / depth, static_cast<float>(images.dim(2)), mode)};
             return depth != 0 ? std::optional(at) : std::nullopt;
         });
    context.setOutput(0, cast(std::move(result), context.input(0).type()));
}

} // namespace

void registerWarpOps(Registry& registry) {
    registry.beginFamily("Images");
    registry.add("CropAndResize", types::reals, cropAndResize);
    registry.add("CropAndResizeGradImage", types::floats, cropGradientOfImages);
    registry.add("CropAndResizeGradBoxes", types::reals, cropGradientOfBoxes);
    registry.add("ImageProjectiveTransformV2", types::reals, projectiveTransform, "dtype");
    registry.add("ImageProjectiveTransformV3", types::reals, projectiveTransform, "dtype");
}

} // namespace jitscope::kernels
