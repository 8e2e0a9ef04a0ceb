#include "engine/kernels/gemm/convolution.h"

#include "engine/kernels/gemm/blocks.h"
#include "engine/kernels/gemm/lanes.h"
#include "engine/kernels/gemm/winograd.h"
#include "engine/kernels/gemm/workspace.h"

#include <algorithm>

namespace jitscope::kernels::gemm {
namespace {

/// In the time of one multiplication inside a product, as measured on a core with AVX2.
constexpr double costOfReadingAWeight = 14;
constexpr double costOfPackingAWeight = 30;
constexpr double costOfTransformingAValue = 25;
constexpr double costOfCopyingAValue = 8;

double costOf(const Window& window, std::int64_t outputs, int tileSide, bool packsOnce) {
    const auto inputs = static_cast<double>(window.channels());
    const double taps = tileSide == 1 ? 9 : (tileSide + 2) * (tileSide + 2);
    const auto tiles = static_cast<double>(winograd::tileCount(window, tileSide));
    const double weights = taps * inputs * static_cast<double>(outputs);
    const double moved = tileSide == 1 ? costOfCopyingAValue * inputs
                                       : costOfTransformingAValue * (inputs + static_cast<double>(outputs));
    return (weights * (std::max(tiles, costOfReadingAWeight) + (packsOnce ? 0 : costOfPackingAWeight))) +
           (tiles * taps * moved);
}

} // namespace

Convolution::Convolution(const Window& window, std::int64_t outputs, bool packsOnce)
    : m_window(window), m_outputs(outputs) {
    const Dims ones{1, 1};
    if (window.kernel == Dims{3, 3} && window.strides == ones && window.dilations == ones &&
        window.channels() % laneCount() == 0 && outputs % laneCount() == 0) {
        m_tileSide =
            std::ranges::min({1, 2, 4}, {}, [&](int side) { return costOf(window, outputs, side, packsOnce); });
    }
}

bool Convolution::supports(const Window& window, const Dims& filter) {
    return window.kernel.rank() == 2 && filter[2] == window.channels();
}

std::int64_t Convolution::packedSize() const {
    return m_tileSide == 1 ? gemm::packedSize(m_window.kernel.count() * m_window.channels(), m_outputs)
                           : winograd::weightStep(m_window.channels(), m_outputs) * (m_tileSide + 2) * (m_tileSide + 2);
}

void Convolution::pack(const Weights& weights, float* packed) const {
    const std::int64_t inputs = m_window.channels();
    const std::int64_t taps = m_window.kernel.count();
    const std::int64_t width = panelWidth();
    // A few panels at a time read whole cache lines of each row.
    const std::int64_t group = 4 * width;
    parallelFor(
        geometry::divideRoundingUp(m_outputs, group), taps * inputs * group, [&](std::int64_t begin, std::int64_t end) {
            thread_local Workspace workspace;
            for (std::int64_t column = begin * group; column < std::min(end * group, m_outputs); column += group) {
                const std::int64_t count = std::min(group, m_outputs - column);
                float* panels =
                    m_tileSide == 1 ? packed + (column * taps * inputs) : workspace.take(taps * inputs * group);
                for (std::int64_t tap = 0; tap < taps; ++tap) {
                    const float* first = weights.first + (tap / m_window.kernel[1] * weights.strides[0]) +
                                         (tap % m_window.kernel[1] * weights.strides[1]);
                    gemm::pack(Matrix{first, inputs, m_outputs, weights.strides[2], weights.strides[3]}.columnRange(
                                   column, count),
                               weights.scale != nullptr ? weights.scale + column : nullptr,
                               panels + (tap * inputs * width), taps * inputs * width);
                }
                for (std::int64_t done = 0; done < count && m_tileSide > 1; done += width) {
                    winograd::transformWeights(m_tileSide, panels + (done * taps * inputs), inputs * width,
                                               packed + ((column + done) * inputs),
                                               winograd::weightStep(inputs, m_outputs));
                }
            }
        });
}

/// Writes out the pixels under the window, with a row for each of these positions.
void Convolution::copyPatches(const float* images, std::int64_t first, std::int64_t count, float* patches) const {
    const Window& window = m_window;
    const std::int64_t height = window.input[1];
    const std::int64_t width = window.input[2];
    const std::int64_t channels = window.channels();
    const std::int64_t across = window.kernel[1];
    for (std::int64_t position = first; position < first + count; ++position) {
        const std::int64_t line = position / window.output[1];
        const std::int64_t left = (position % window.output[1] * window.strides[1]) - window.before[1];
        const std::int64_t top = (line % window.output[0] * window.strides[0]) - window.before[0];
        const float* image = images + (line / window.output[0] * height * width * channels);
        // Neighbours inside the image are copied together.
        const std::int64_t run = window.dilations[1] == 1 && left >= 0 && left + across <= width ? across : 1;
        for (std::int64_t down = 0; down < window.kernel[0]; ++down) {
            const std::int64_t y = top + (down * window.dilations[0]);
            for (std::int64_t tap = 0; tap < across; tap += run) {
                const std::int64_t x = left + (tap * window.dilations[1]);
                const bool isInside = y >= 0 && y < height && x >= 0 && x < width;
                patches = isInside ? std::copy_n(image + (((y * width) + x) * channels), run * channels, patches)
                                   : std::fill_n(patches, run * channels, 0.F);
            }
        }
    }
}

void Convolution::run(const float* images, const float* packed, const Result& result) const {
    if (m_tileSide > 1) {
        winograd::convolve(m_tileSide, m_window, images, packed, m_outputs, result);
        return;
    }
    const std::int64_t positions = m_window.batch() * m_window.output.count();
    const std::int64_t depth = m_window.kernel.count() * m_window.channels();
    if (m_window.kernel.count() == 1 && m_window.strides.count() == 1 && !m_window.isPadded()) {
        multiplyPacked({images, positions, depth, depth}, packed, m_outputs, result);
        return;
    }
    constexpr std::int64_t largestBlock = std::int64_t{1} << 20U;
    const std::int64_t rows = std::clamp<std::int64_t>(largestBlock / depth, 1, 72);
    forEachBlock(positions, rows, depth * m_outputs / 8, [&](std::int64_t first, std::int64_t count) {
        thread_local Workspace workspace;
        float* patches = workspace.take(count * depth);
        parallelFor(count, depth, [&](std::int64_t begin, std::int64_t end) {
            copyPatches(images, first + begin, end - begin, patches + (begin * depth));
        });
        multiplyPacked({patches, count, depth, depth}, packed, m_outputs, result.from(first, 0));
    });
}

} // namespace jitscope::kernels::gemm
