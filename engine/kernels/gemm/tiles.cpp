#include "engine/kernels/gemm/tiles.h"

#include "engine/kernels/gemm/lanes.h"

#include <algorithm>
#include <array>
#include <utility>

namespace jitscope::kernels::gemm {
namespace {

constexpr std::int64_t widestPanel = 32;

/// `count` tiles below each other. It moves the strip on past them.
template <int Width, int Rows, int Vectors>
[[gnu::always_inline]] inline void sumTiles(Strip& strip, std::int64_t count, std::int64_t fetchStep) {
    using L = Lanes<Width>;
    using Vector = L::Vector;
    const std::int64_t depth = strip.a.columns;
    const std::int64_t step = strip.a.rowStep;
    const float* fetched = strip.nextPanel;
    for (; count > 0; --count) {
        Vector sums[Rows][Vectors]; // NOLINT(modernize-avoid-c-arrays): a template argument loses its attributes.
        const auto forEachSum = [&](const auto& use) {
#pragma GCC unroll 12
            for (int i = 0; i < Rows * Vectors; ++i) {
                use(sums[i / Vectors][i % Vectors], i / Vectors, i % Vectors * Width);
            }
        };
        forEachSum([](Vector& sum, int /*row*/, int /*column*/) { sum = Vector{}; });
        const Result& result = strip.result;
        for (int row = 0; row < Rows; ++row) {
            __builtin_prefetch(result.first + (row * result.rowStep), 1);
        }
        const float* a = strip.a.first;
        const float* b = strip.panel;
        const auto addTerm = [&] {
            forEachSum([&](Vector& sum, int row, int column) { sum += a[row * step] * L::at(b + column); });
            ++a;
            b += 2 * Width;
        };
        for (std::int64_t pairs = depth / 2; pairs > 0; --pairs) {
            __builtin_prefetch(fetched, 0, 2);
            fetched += fetchStep;
            addTerm();
            addTerm();
        }
        if (depth % 2 != 0) {
            addTerm();
        }
        if (const float* bias = result.bias) {
            forEachSum([&](Vector& sum, int /*row*/, int column) { sum += L::at(bias + column); });
        }
        const std::int64_t resultStep = result.rowStep;
        if (const float* residual = result.residual) {
            forEachSum([&](Vector& sum, int row, int column) { sum += L::at(residual + (row * resultStep) + column); });
            strip.result.residual += Rows * resultStep;
        }
        if (result.isRectified) {
            forEachSum([&](Vector& sum, int /*row*/, int /*column*/) { L::rectify(sum, result.ceiling); });
        }
        forEachSum([first = result.first, resultStep](const Vector& sum, int row, int column) {
            L::at(first + (row * resultStep) + column) = sum;
        });
        strip.result.first += Rows * resultStep;
        strip.a.first += Rows * step;
    }
    strip.nextPanel = fetched;
}

using TileLoop = void (*)(Strip&, std::int64_t count, std::int64_t fetchStep);
/// By the number of rows, less one, and then for one vector of columns or two.
using TileLoops = std::array<std::array<TileLoop, 2>, tileRows>;

template <int Width, int Rows, int Vectors> void runTiles(Strip& strip, std::int64_t count, std::int64_t fetchStep) {
    Lanes<Width>::run([&strip, count, fetchStep] { sumTiles<Width, Rows, Vectors>(strip, count, fetchStep); });
}

TileLoops tileLoopsOfThisCpu() {
    TileLoops loops{};
    withLanes([&]<int Width>() {
        [&]<int... Index>(std::integer_sequence<int, Index...>) {
            loops = {std::array{runTiles<Width, Index + 1, 1>, runTiles<Width, Index + 1, 2>}...};
        }(std::make_integer_sequence<int, tileRows>());
    });
    return loops;
}

/// The tiles get nearly equal numbers of rows, since one with few waits for its own sums.
void multiplyWholeVectors(Strip strip) {
    static const TileLoops loops = tileLoopsOfThisCpu();
    const std::int64_t tiles = (strip.a.rows + tileRows - 1) / tileRows;
    const std::int64_t rows = strip.a.rows / tiles;
    const std::int64_t taller = strip.a.rows % tiles;
    const std::size_t second = strip.columns > laneCount() ? 1 : 0;
    const std::int64_t fetchStep = 2 * panelWidth() / tiles + 1;
    if (taller > 0) {
        loops[rows][second](strip, taller, fetchStep);
    }
    loops[rows - 1][second](strip, tiles - taller, fetchStep);
}

} // namespace

void multiplyStrip(const Strip& strip) {
    if (strip.columns % laneCount() == 0) {
        multiplyWholeVectors(strip);
        return;
    }
    // The last columns go through a buffer in which they fill their vectors.
    constexpr std::int64_t bufferRows = 4 * tileRows;
    std::array<float, widestPanel> bias{};
    std::array<float, bufferRows * widestPanel> buffer{};
    if (strip.result.bias != nullptr) {
        std::copy_n(strip.result.bias, strip.columns, bias.begin());
    }
    for (std::int64_t first = 0; first < strip.a.rows; first += bufferRows) {
        const Result own = strip.result.from(first, 0);
        Strip part = strip;
        part.a = strip.a.rowRange(first, std::min(bufferRows, strip.a.rows - first));
        part.result = {buffer.data(),   widestPanel, bias.data(), own.residual != nullptr ? buffer.data() : nullptr,
                       own.isRectified, own.ceiling};
        for (std::int64_t row = 0; row < part.a.rows && own.residual != nullptr; ++row) {
            std::copy_n(own.residual + (row * own.rowStep), strip.columns, &buffer[row * widestPanel]);
        }
        multiplyWholeVectors(part);
        for (std::int64_t row = 0; row < part.a.rows; ++row) {
            std::copy_n(&buffer[row * widestPanel], strip.columns, own.first + (row * own.rowStep));
        }
    }
}

} // namespace jitscope::kernels::gemm
