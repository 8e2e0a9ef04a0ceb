#include "engine/kernels/nn/convolver.h"

#include "engine/kernels/core/checks.h"
#include "engine/kernels/core/elementwise.h"
#include "engine/kernels/core/magnitude.h"
#include "engine/kernels/core/movement.h"
#include "engine/kernels/math/matrix_product.h"
#include "engine/kernels/nn/patches.h"

#include <algorithm>

namespace jitscope::kernels {
namespace {

/// A convolution as a product of matrices, one for each group of channels, for what oneDNN does not take.
class PatchProduct {
public:
    PatchProduct(const Window& window, const Dims& filter)
        : m_window(window), m_filter(filter), m_positions(window.outputDims(1).count()), m_taps(window.kernel.count()),
          m_inputs(filter[filter.rank() - 2]), m_groups(window.channels() / m_inputs) {}

    [[nodiscard]] Tensor forward(const Tensor& images, const Tensor& weights) const {
        const Tensor product = MatrixProduct().multiply(patchesOf(images), byGroup(weights, m_taps * m_inputs));
        return transpose(product, {1, 0, 2}).reshaped(m_window.outputDims(m_filter.back()));
    }

    [[nodiscard]] Tensor inputGradient(const Tensor& weights, const Tensor& gradient) const {
        const Tensor product =
            MatrixProduct().multiply(byGroup(gradient, m_positions), byGroup(weights, m_taps * m_inputs), {.b = true});
        const Tensor patches = transpose(product.reshaped({m_groups, m_positions * m_taps, m_inputs}), {1, 0, 2});
        return sumPatches(m_window, patches.reshaped({m_positions, m_taps, m_window.channels()}));
    }

    [[nodiscard]] Tensor filterGradient(const Tensor& images, const Tensor& gradient) const {
        const Tensor product = MatrixProduct().multiply(patchesOf(images), byGroup(gradient, m_positions), {.a = true});
        return transpose(product, {1, 0, 2}).reshaped(m_filter);
    }

private:
    /// [groups, positions, taps * input channels]
    [[nodiscard]] Tensor patchesOf(const Tensor& images) const {
        const Tensor patches = extractPatches(m_window, images).reshaped({m_positions * m_taps, m_groups, m_inputs});
        return transpose(patches, {1, 0, 2}).reshaped({m_groups, m_positions, m_taps * m_inputs});
    }

    /// [groups, rows, output channels]
    [[nodiscard]] Tensor byGroup(const Tensor& x, std::int64_t rows) const {
        return transpose(x.reshaped({rows, m_groups, m_filter.back() / m_groups}), {1, 0, 2});
    }

    const Window& m_window;
    const Dims& m_filter;
    std::int64_t m_positions;
    std::int64_t m_taps;
    std::int64_t m_inputs;
    std::int64_t m_groups;
};

bool alwaysCoversAPixel(const Window& window) {
    for (int axis = 0; axis < window.kernel.rank(); ++axis) {
        if (window.dilations[axis] > 1 || std::max(window.before[axis], window.after[axis]) >= window.kernel[axis]) {
            return false;
        }
    }
    return true;
}

bool isForLibrary(const Window& window, const Tensor& a, const Tensor& b) {
    requireSameType(a, b);
    return a.type() == DataType::Float32 && onednn::suits(window);
}

} // namespace

Tensor Convolver::forward(const Window& window, const Tensor& images, const onednn::Filter& filter) {
    const Tensor& weights = filter.weights;
    if (isForLibrary(window, images, weights) && (!window.isPadded() || areFinite(weights))) {
        return m_library.forward(window, images, filter);
    }
    Tensor result =
        PatchProduct(window, weights.dims()).forward(images, filter.scale ? weights * filter.scale : weights);
    return filter.bias ? std::move(result) + filter.bias : result;
}

Tensor Convolver::inputGradient(const Window& window, const Tensor& weights, const Tensor& gradient) {
    return isForLibrary(window, weights, gradient) && areFinite(weights)
               ? m_library.inputGradient(window, weights, gradient)
               : PatchProduct(window, weights.dims()).inputGradient(weights, gradient);
}

Tensor Convolver::filterGradient(const Window& window, const Tensor& images, const Dims& filter,
                                 const Tensor& gradient) {
    // oneDNN 2.6 writes past its scratch memory when a strided kernel of one pixel reads part of a vector.
    const bool overrunsLibrary =
        window.kernel.count() == 1 && std::ranges::max(window.strides) > 1 && filter[filter.rank() - 2] % 16 != 0;
    if (isForLibrary(window, images, gradient) && !overrunsLibrary) {
        Tensor result = m_library.filterGradient(window, images, filter, gradient);
        // The result is far smaller than the gradient, and shows whatever in that met a pixel.
        if (!window.isPadded() || isAllFinite(alwaysCoversAPixel(window) ? result : gradient)) {
            return result;
        }
    }
    return PatchProduct(window, filter).filterGradient(images, gradient);
}

bool Convolver::areFinite(const Tensor& weights) {
    if (const ContentKey key(weights); key != m_checkedWeights) {
        m_wereFinite = isAllFinite(weights);
        m_checkedWeights = key;
    }
    return m_wereFinite;
}

} // namespace jitscope::kernels
