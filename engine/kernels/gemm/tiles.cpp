#include "engine/kernels/gemm/tiles.h"

#include "engine/kernels/gemm/lanes.h"

#include <algorithm>
#include <array>
#include <utility>

namespace jitscope::kernels::gemm {
namespace {

constexpr int mostVectors = 4;
constexpr std::int64_t widestStrip = 64;
constexpr std::int64_t cacheLine = 16;

/// Walks through runs at a steady pace, so that the wait for memory is spread over all the arithmetic.
struct Fetcher {
    /// `count` fetches, in `rounds` of which all the runs are to be covered.
    Fetcher(const Runs& runs, std::int64_t rounds, std::int64_t count)
        : at(reinterpret_cast<std::uintptr_t>(runs.first)), length(runs.length * bytes), end(at + length),
          step(runs.step * bytes),
          pace(std::min(cacheLine * bytes,
                        (runs.count * runs.length * bytes + rounds * count - 1) / (rounds * count))) {}

    template <int Count> void fetch() {
#pragma GCC unroll 4
        for (int i = 0; i < Count; ++i, at += pace) {
            __builtin_prefetch(reinterpret_cast<const void*>(at), 0, 2); // NOLINT(performance-no-int-to-ptr)
        }
        if (at >= end) {
            end += step;
            at = end - length;
        }
    }

    static constexpr std::int64_t bytes = sizeof(float);
    /// These are no pointers, since they may pass the end of the buffer.
    std::uintptr_t at;
    std::uintptr_t length;
    std::uintptr_t end;
    std::uintptr_t step;
    std::uintptr_t pace;
};

/// `count` tiles below each other. It moves the strip on past them.
template <int Width, int Rows, int Vectors>
[[gnu::always_inline]] inline void sumTiles(Strip& strip, std::int64_t count, Fetcher& shared) {
    using L = Lanes<Width>;
    using Vector = L::Vector;
    const std::int64_t depth = strip.a.columns;
    const std::int64_t step = strip.a.rowStep;
    const std::int64_t panelStep = strip.panelStep;
    Fetcher fetcher = shared;
    for (; count > 0; --count) {
        Vector sums[Rows][Vectors]; // NOLINT(modernize-avoid-c-arrays): a template argument loses its attributes.
        const auto forEachSum = [&](const auto& use) {
#pragma GCC unroll 24
            for (int i = 0; i < Rows * Vectors; ++i) {
                use(sums[i / Vectors][i % Vectors], i / Vectors, i % Vectors * Width);
            }
        };
        const Result& result = strip.result;
        const std::int64_t resultStep = result.rowStep;
        forEachSum([first = result.first, resultStep](Vector& sum, int row, int column) {
            sum = Vector{};
            __builtin_prefetch(first + (row * resultStep) + column, 1);
        });
        const float* a = strip.a.first;
        const float* b = strip.panels;
        const auto addTerm = [&] {
            forEachSum([&](Vector& sum, int row, int column) {
                sum += a[row * step] * L::at(b + (column / (2 * Width) * panelStep) + (column % (2 * Width)));
            });
            ++a;
            b += 2 * Width;
        };
        for (std::int64_t pairs = depth / 2; pairs > 0; --pairs) {
            fetcher.fetch<Vectors>();
            addTerm();
            addTerm();
        }
        if (depth % 2 != 0) {
            addTerm();
        }
        if (const float* bias = result.bias) {
            forEachSum([&](Vector& sum, int /*row*/, int column) { sum += L::at(bias + column); });
        }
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
    shared = fetcher;
}

using TileLoop = void (*)(Strip&, std::int64_t count, Fetcher&);
/// By the number of rows and then the number of vectors of columns, each less one.
using TileLoops = std::array<std::array<TileLoop, mostVectors>, tileRows>;

template <int Width, int Rows, int Vectors> void runTiles(Strip& strip, std::int64_t count, Fetcher& fetcher) {
    Lanes<Width>::run([&strip, count, &fetcher] { sumTiles<Width, Rows, Vectors>(strip, count, fetcher); });
}

TileLoops tileLoopsOfThisCpu() {
    TileLoops loops{};
    withLanes([&]<int Width>() {
        constexpr int vectors = Width == 16 ? mostVectors : 2;
        [&]<int... Index>(std::integer_sequence<int, Index...>) {
            ((loops[Index / vectors][Index % vectors] = runTiles<Width, (Index / vectors) + 1, (Index % vectors) + 1>),
             ...);
        }(std::make_integer_sequence<int, tileRows * vectors>());
    });
    return loops;
}

/// The tiles get nearly equal numbers of rows, since one with few waits for its own sums.
void multiplyWholeVectors(Strip strip) {
    static const TileLoops loops = tileLoopsOfThisCpu();
    const std::int64_t tiles = (strip.a.rows + tileRows - 1) / tileRows;
    const std::int64_t rows = strip.a.rows / tiles;
    const std::int64_t taller = strip.a.rows % tiles;
    const std::int64_t vectors = (strip.columns + laneCount() - 1) / laneCount();
    Fetcher fetcher(strip.ahead, tiles * ((strip.a.columns + 1) / 2), vectors);
    if (taller > 0) {
        loops[rows][vectors - 1](strip, taller, fetcher);
    }
    loops[rows - 1][vectors - 1](strip, tiles - taller, fetcher);
}

} // namespace

std::int64_t stripWidth() { return std::int64_t{laneCount()} * (laneCount() == 16 ? mostVectors : 2); }

void multiplyStrip(const Strip& strip) {
    if (strip.columns % laneCount() == 0) {
        multiplyWholeVectors(strip);
        return;
    }
    // The last columns go through a buffer in which they fill their vectors.
    constexpr std::int64_t bufferRows = 4 * tileRows;
    std::array<float, widestStrip> bias{};
    std::array<float, bufferRows * widestStrip> buffer{};
    if (strip.result.bias != nullptr) {
        std::copy_n(strip.result.bias, strip.columns, bias.begin());
    }
    for (std::int64_t first = 0; first < strip.a.rows; first += bufferRows) {
        const Result own = strip.result.from(first, 0);
        Strip part = strip;
        part.a = strip.a.rowRange(first, std::min(bufferRows, strip.a.rows - first));
        part.result = {buffer.data(),   widestStrip, bias.data(), own.residual != nullptr ? buffer.data() : nullptr,
                       own.isRectified, own.ceiling};
        for (std::int64_t row = 0; row < part.a.rows && own.residual != nullptr; ++row) {
            std::copy_n(own.residual + (row * own.rowStep), strip.columns, &buffer[row * widestStrip]);
        }
        multiplyWholeVectors(part);
        for (std::int64_t row = 0; row < part.a.rows; ++row) {
            std::copy_n(&buffer[row * widestStrip], strip.columns, own.first + (row * own.rowStep));
        }
    }
}

} // namespace jitscope::kernels::gemm
