#include "engine/kernels/gemm/winograd.h"

#include "engine/kernels/gemm/blocks.h"
#include "engine/kernels/gemm/lanes.h"
#include "engine/kernels/gemm/workspace.h"

#include <algorithm>
#include <array>

// NOLINTBEGIN(modernize-avoid-c-arrays): a vector type loses its attributes as a template argument.
namespace jitscope::kernels::gemm::winograd {
namespace {

using geometry::divideRoundingUp;
using geometry::Window;

/// In floats. Runs that lie a power of two apart would fall into the same set of the cache, so they get one line more.
constexpr std::int64_t cacheLine = 16;

/// The three transforms along one axis, and the transposes of two of them for the filter's gradient. Each writes every
/// `Step`-th vector.
template <int Side> struct Transforms;

/// At the points 0, 1, -1 and infinity.
template <> struct Transforms<2> {
    template <int Step, typename V> static void ofPixels(const V* d, V* to) {
        to[0] = d[0] - d[2];
        to[Step] = d[1] + d[2];
        to[2 * Step] = d[2] - d[1];
        to[3 * Step] = d[3] - d[1];
    }
    template <int Step, typename V> static void ofWeights(const V* g, V* to) {
        to[0] = g[0];
        to[Step] = (g[0] + g[2] + g[1]) * 0.5F;
        to[2 * Step] = (g[0] + g[2] - g[1]) * 0.5F;
        to[3 * Step] = g[2];
    }
    template <int Step, typename V> static void ofProducts(const V* m, V* to) {
        to[0] = m[0] + m[1] + m[2];
        to[Step] = m[1] - m[2] + m[3];
    }
    template <int Step, typename V> static void intoProducts(const V* g, V* to) {
        to[0] = g[0];
        to[Step] = g[0] + g[1];
        to[2 * Step] = g[0] - g[1];
        to[3 * Step] = g[1];
    }
    template <int Step, typename V> static void intoWeights(const V* m, V* to) {
        to[0] = m[0] + ((m[1] + m[2]) * 0.5F);
        to[Step] = (m[1] - m[2]) * 0.5F;
        to[2 * Step] = m[3] + ((m[1] + m[2]) * 0.5F);
    }
};

/// At 0, a, -a, b, -b and infinity. These values round less than the usual 1 and 2.
template <> struct Transforms<4> {
    static constexpr float a = 0.625F;
    static constexpr float b = 1.5F;
    static constexpr float aa = a * a;
    static constexpr float bb = b * b;
    static constexpr float shareOfA = 1 / (2 * aa * (aa - bb));
    static constexpr float shareOfB = 1 / (2 * bb * (bb - aa));

    template <int Step, typename V> static void ofPixels(const V* d, V* to) {
        const V evenOfA = d[4] - (bb * d[2]);
        const V oddOfA = d[3] - (bb * d[1]);
        const V evenOfB = d[4] - (aa * d[2]);
        const V oddOfB = d[3] - (aa * d[1]);
        to[0] = d[4] + (aa * bb * d[0]) - ((aa + bb) * d[2]);
        to[Step] = evenOfA + (a * oddOfA);
        to[2 * Step] = evenOfA - (a * oddOfA);
        to[3 * Step] = evenOfB + (b * oddOfB);
        to[4 * Step] = evenOfB - (b * oddOfB);
        to[5 * Step] = d[5] + (aa * bb * d[1]) - ((aa + bb) * d[3]);
    }
    template <int Step, typename V> static void ofWeights(const V* g, V* to) {
        to[0] = g[0] * (1 / (aa * bb));
        to[Step] = (g[0] + (aa * g[2]) + (a * g[1])) * shareOfA;
        to[2 * Step] = (g[0] + (aa * g[2]) - (a * g[1])) * shareOfA;
        to[3 * Step] = (g[0] + (bb * g[2]) + (b * g[1])) * shareOfB;
        to[4 * Step] = (g[0] + (bb * g[2]) - (b * g[1])) * shareOfB;
        to[5 * Step] = g[2];
    }
    template <int Step, typename V> static void ofProducts(const V* m, V* to) {
        const V evenOfA = m[1] + m[2];
        const V oddOfA = m[1] - m[2];
        const V evenOfB = m[3] + m[4];
        const V oddOfB = m[3] - m[4];
        to[0] = m[0] + evenOfA + evenOfB;
        to[Step] = (a * oddOfA) + (b * oddOfB);
        to[2 * Step] = (aa * evenOfA) + (bb * evenOfB);
        to[3 * Step] = m[5] + (aa * a * oddOfA) + (bb * b * oddOfB);
    }
    template <int Step, typename V> static void intoProducts(const V* g, V* to) {
        to[0] = g[0];
        to[Step] = g[0] + (aa * g[2]) + (a * (g[1] + (aa * g[3])));
        to[2 * Step] = g[0] + (aa * g[2]) - (a * (g[1] + (aa * g[3])));
        to[3 * Step] = g[0] + (bb * g[2]) + (b * (g[1] + (bb * g[3])));
        to[4 * Step] = g[0] + (bb * g[2]) - (b * (g[1] + (bb * g[3])));
        to[5 * Step] = g[3];
    }
    template <int Step, typename V> static void intoWeights(const V* m, V* to) {
        const V evenOfA = (m[1] + m[2]) * shareOfA;
        const V evenOfB = (m[3] + m[4]) * shareOfB;
        to[0] = (m[0] * (1 / (aa * bb))) + evenOfA + evenOfB;
        to[Step] = ((m[1] - m[2]) * (a * shareOfA)) + ((m[3] - m[4]) * (b * shareOfB));
        to[2 * Step] = m[5] + (aa * evenOfA) + (bb * evenOfB);
    }
};

/// Applies a transform of `From` vectors into `To` along both axes of a square.
template <typename L, int From, int To, typename Read, typename Transform, typename Write>
void transformSquare(const Read& read, const Transform& transform, const Write& write) {
    typename L::AlignedVector half[To * From];
#pragma GCC unroll 6
    for (int x = 0; x < From; ++x) {
        typename L::AlignedVector column[From];
#pragma GCC unroll 6
        for (int y = 0; y < From; ++y) {
            column[y] = L::at(read(y, x));
        }
        transform.template operator()<From>(column, half + x);
    }
#pragma GCC unroll 6
    for (int y = 0; y < To; ++y) {
        typename L::AlignedVector row[To];
        transform.template operator()<1>(half + (y * From), row);
#pragma GCC unroll 6
        for (int x = 0; x < To; ++x) {
            write(y, x, row[x]);
        }
    }
}

/// For each point, a matrix with a row for each tile of a block.
struct Points {
    Points(Workspace& workspace, int side, std::int64_t tiles, std::int64_t channelCount)
        : channels(channelCount), rowStep(channels + (channels % 256 == 0 ? cacheLine : 0)),
          pointStep((divideRoundingUp(tiles * rowStep, 32) * 32) + cacheLine),
          first(workspace.take(pointStep * (side + 2) * (side + 2))) {}

    std::int64_t channels;
    std::int64_t rowStep;
    std::int64_t pointStep;
    float* first;
};

struct Corner {
    Corner(const Window& window, int side, std::int64_t tile) {
        const std::int64_t across = divideRoundingUp(window.output[1], side);
        const std::int64_t down = divideRoundingUp(window.output[0], side);
        image = tile / across / down;
        y = tile / across % down * side;
        x = tile % across * side;
    }
    std::int64_t image;
    std::int64_t y;
    std::int64_t x;
};

/// Transforms the square of `Span` pixels at this corner into one row of the points. Outside the images are zeros.
template <int Width, int Side, int Span, typename Transform>
void transformSquareAt(const float* images, const Dims& dims, const float* zeros, const Corner& corner,
                       const Points& points, std::int64_t row, const Transform& transform) {
    using L = Lanes<Width>;
    const std::int64_t height = dims[1];
    const std::int64_t width = dims[2];
    const float* pixels[Span * Span];
    for (int i = 0; i < Span * Span; ++i) {
        const std::int64_t y = corner.y + (i / Span);
        const std::int64_t x = corner.x + (i % Span);
        pixels[i] = y >= 0 && y < height && x >= 0 && x < width
                        ? images + (((((corner.image * height) + y) * width) + x) * points.channels)
                        : zeros;
    }
    L::run([&pixels, transform, to = points.first + (row * points.rowStep), step = points.pointStep,
            channels = points.channels] {
        for (std::int64_t channel = 0; channel < channels; channel += Width) {
            transformSquare<L, Span, Side + 2>([&](int y, int x) { return pixels[(y * Span) + x] + channel; },
                                               transform,
                                               [&](int y, int x, const L::Vector& value) {
                                                   L::at(to + (((y * (Side + 2)) + x) * step) + channel) = value;
                                               });
        }
    });
}

template <int Width, int Side>
void transformPixels(const Window& window, const float* images, const float* zeros, Corner corner, const Points& points,
                     std::int64_t row) {
    corner.y -= window.before[0];
    corner.x -= window.before[1];
    transformSquareAt<Width, Side, Side + 2>(
        images, window.input, zeros, corner, points, row,
        []<int Step>(const auto* from, auto* into) { Transforms<Side>::template ofPixels<Step>(from, into); });
}

template <int Width, int Side>
void transformProducts(const Window& window, const Corner& corner, const Points& points, std::int64_t row,
                       const Result& whole) {
    using L = Lanes<Width>;
    constexpr int span = Side + 2;
    const std::int64_t height = window.output[0];
    const std::int64_t width = window.output[1];
    const Result result = whole.from((((corner.image * height) + corner.y) * width) + corner.x, 0);
    L::run([=, from = points.first + (row * points.rowStep), step = points.pointStep, channels = points.channels,
            down = height - corner.y, across = width - corner.x] {
        for (std::int64_t channel = 0; channel < channels; channel += Width) {
            const typename L::Vector bias = L::at(result.bias + channel);
            transformSquare<L, span, Side>(
                [&](int y, int x) { return from + (((y * span) + x) * step) + channel; },
                []<int Step>(const auto* sums, auto* into) { Transforms<Side>::template ofProducts<Step>(sums, into); },
                [&](int y, int x, L::Vector& value) {
                    if (y >= down || x >= across) {
                        return;
                    }
                    const std::int64_t place = (((y * width) + x) * result.rowStep) + channel;
                    value += bias;
                    if (result.residual != nullptr) {
                        value += L::at(result.residual + place);
                    }
                    if (result.isRectified) {
                        L::rectify(value, result.ceiling);
                    }
                    L::at(result.first + place) = value;
                });
        }
    });
}

/// Calls `body.operator()<Width, Side>()`.
template <typename Body> void withSizes(int side, const Body& body) {
    withLanes(
        [&]<int Width>() { side == 2 ? body.template operator()<Width, 2>() : body.template operator()<Width, 4>(); });
}

template <int Width, int Side>
void sumsIntoWeights(const Points& sums, std::int64_t inputs, std::int64_t outputs, float* result) {
    parallelFor(inputs, outputs * (Side + 2) * (Side + 2), [&](std::int64_t begin, std::int64_t end) {
        using L = Lanes<Width>;
        L::run([=] {
            for (std::int64_t input = begin; input < end; ++input) {
                for (std::int64_t output = 0; output < outputs; output += Width) {
                    transformSquare<L, Side + 2, 3>(
                        [&](int y, int x) {
                            return sums.first + (((y * (Side + 2)) + x) * sums.pointStep) + (input * sums.rowStep) +
                                   output;
                        },
                        []<int Step>(const auto* from, auto* into) {
                            Transforms<Side>::template intoWeights<Step>(from, into);
                        },
                        [&](int y, int x, const L::Vector& value) {
                            L::at(result + (((((y * 3) + x) * inputs) + input) * outputs) + output) = value;
                        });
                }
            }
        });
    });
}

} // namespace

std::int64_t tileCount(const Window& window, int side) {
    return window.batch() * divideRoundingUp(window.output[0], side) * divideRoundingUp(window.output[1], side);
}

std::int64_t weightStep(std::int64_t inputs, std::int64_t outputs) { return packedSize(inputs, outputs) + cacheLine; }

void transformWeights(int side, const float* taps, std::int64_t count, float* points, std::int64_t pointStep) {
    withSizes(side, [&]<int Width, int Side>() {
        using L = Lanes<Width>;
        L::run([=] {
            for (std::int64_t i = 0; i < count; i += Width) {
                transformSquare<L, 3, Side + 2>([&](int y, int x) { return taps + (((y * 3) + x) * count) + i; },
                                                []<int Step>(const auto* from, auto* into) {
                                                    Transforms<Side>::template ofWeights<Step>(from, into);
                                                },
                                                [&](int y, int x, const L::Vector& value) {
                                                    L::at(points + (((y * (Side + 2)) + x) * pointStep) + i) = value;
                                                });
            }
        });
    });
}

void convolve(int side, const Window& window, const float* images, const float* weights, std::int64_t outputs,
              const Result& result) {
    const std::int64_t inputs = window.channels();
    const std::int64_t pointCount = std::int64_t{side + 2} * (side + 2);
    const std::vector<float> zeros(static_cast<std::size_t>(std::max(inputs, outputs)));
    Result biased = result;
    biased.bias = result.bias != nullptr ? result.bias : zeros.data();
    // Few tiles keep their points in the second cache, and many read large weights less often.
    const std::int64_t blockTiles = inputs * outputs <= std::int64_t{128} * 128 ? 24 : 48;
    forEachBlock(
        tileCount(window, side), blockTiles, pointCount * inputs * outputs / 8,
        [&](std::int64_t first, std::int64_t tiles) {
            thread_local std::array<Workspace, 2> workspaces;
            const Points pixels(workspaces[0], side, tiles, inputs);
            const Points products(workspaces[1], side, tiles, outputs);
            withSizes(side, [&]<int Width, int Side>() {
                parallelFor(tiles, pointCount * inputs, [&](std::int64_t begin, std::int64_t end) {
                    for (std::int64_t row = begin; row < end; ++row) {
                        transformPixels<Width, Side>(window, images, zeros.data(), {window, side, first + row}, pixels,
                                                     row);
                    }
                });
                parallelFor(pointCount, tiles * inputs * outputs, [&](std::int64_t begin, std::int64_t end) {
                    for (std::int64_t point = begin; point < end; ++point) {
                        multiplyPacked({pixels.first + (point * pixels.pointStep), tiles, inputs, pixels.rowStep},
                                       weights + (point * weightStep(inputs, outputs)), outputs,
                                       {products.first + (point * products.pointStep), products.rowStep},
                                       weights + ((point + 1) % pointCount * weightStep(inputs, outputs)));
                    }
                });
                parallelFor(tiles, pointCount * outputs, [&](std::int64_t begin, std::int64_t end) {
                    for (std::int64_t row = begin; row < end; ++row) {
                        transformProducts<Width, Side>(window, {window, side, first + row}, products, row, biased);
                    }
                });
            });
        });
}

void findFilterGradient(int side, const Window& window, const float* images, const float* gradient,
                        std::int64_t outputs, float* result) {
    constexpr std::int64_t blockTiles = 256;
    const std::int64_t inputs = window.channels();
    const std::int64_t pointCount = std::int64_t{side + 2} * (side + 2);
    const Dims gradientDims = window.outputDims(outputs);
    const std::vector<float> zeros(static_cast<std::size_t>(std::max(inputs, outputs)));
    thread_local std::array<Workspace, 3> workspaces;
    const Points sums(workspaces[2], side, inputs, outputs);
    withSizes(side, [&]<int Width, int Side>() {
        for (std::int64_t first = 0; first < tileCount(window, side); first += blockTiles) {
            const std::int64_t tiles = std::min(blockTiles, tileCount(window, side) - first);
            const Points pixels(workspaces[0], side, tiles, inputs);
            const Points products(workspaces[1], side, tiles, outputs);
            parallelFor(tiles, pointCount * (inputs + outputs), [&](std::int64_t begin, std::int64_t end) {
                for (std::int64_t row = begin; row < end; ++row) {
                    const Corner corner(window, side, first + row);
                    transformPixels<Width, Side>(window, images, zeros.data(), corner, pixels, row);
                    transformSquareAt<Width, Side, Side>(gradient, gradientDims, zeros.data(), corner, products, row,
                                                         []<int Step>(const auto* from, auto* into) {
                                                             Transforms<Side>::template intoProducts<Step>(from, into);
                                                         });
                }
            });
            parallelFor(pointCount, tiles * inputs * outputs, [&](std::int64_t begin, std::int64_t end) {
                for (std::int64_t point = begin; point < end; ++point) {
                    float* sum = sums.first + (point * sums.pointStep);
                    multiply({pixels.first + (point * pixels.pointStep), inputs, tiles, 1, pixels.rowStep},
                             {products.first + (point * products.pointStep), tiles, outputs, products.rowStep},
                             {.first = sum, .rowStep = sums.rowStep, .residual = first > 0 ? sum : nullptr});
                }
            });
        }
        sumsIntoWeights<Width, Side>(sums, inputs, outputs, result);
    });
}

} // namespace jitscope::kernels::gemm::winograd
// NOLINTEND(modernize-avoid-c-arrays)
