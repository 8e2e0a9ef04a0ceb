#pragma once

#include "engine/graph/geometry/window.h"
#include "engine/kernels/gemm/product.h"

namespace jitscope::kernels::gemm {

using geometry::Window;

/// [height, width, input channels, output channels], with any strides.
struct Weights {
    const float* first = nullptr;
    Dims strides;
    /// Null, or a factor for each output channel.
    const float* scale = nullptr;
};

/// A convolution of float32 images with two spatial axes and the channels last, as products with packed weights.
class Convolution {
public:
    /// `packsOnce` says that the weights serve many runs. Otherwise the time to pack them counts.
    Convolution(const Window& window, std::int64_t outputs, bool packsOnce);

    /// oneDNN does the others.
    static bool supports(const Window& window, const Dims& filter);

    /// The side of the squares that Winograd's algorithm computes at once, or 1 where it is not used. It spreads a
    /// value that is not finite over the square, and its partial sums are up to `winogradGain` times the usual ones.
    [[nodiscard]] int tileSide() const { return m_tileSide; }
    static constexpr double winogradGain = 1e4;

    [[nodiscard]] std::int64_t packedSize() const;
    void pack(const Weights& weights, float* packed) const;
    /// The result has a row for each position.
    void run(const float* images, const float* packed, const Result& result) const;

private:
    void copyPatches(const float* images, std::int64_t first, std::int64_t count, float* patches) const;

    Window m_window;
    std::int64_t m_outputs;
    int m_tileSide = 1;
};

} // namespace jitscope::kernels::gemm
