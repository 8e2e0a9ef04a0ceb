#pragma once

#include "engine/kernels/core/content_key.h"
#include "engine/kernels/onednn/library.h"

namespace jitscope::kernels {

/// A convolution and its gradients, for tensors of a wide type with the channels last. It keeps what oneDNN packed, so
/// use one for each node.
///
/// Zero times an infinity is NaN, and oneDNN does not multiply by the zeros that TensorFlow does, such as those of the
/// padding. So what is not finite does not go to oneDNN where that would show.
class Convolver {
public:
    Tensor forward(const geometry::Window& window, const Tensor& images, const onednn::Filter& filter);
    Tensor inputGradient(const geometry::Window& window, const Tensor& weights, const Tensor& gradient);
    Tensor filterGradient(const geometry::Window& window, const Tensor& images, const Dims& filter,
                          const Tensor& gradient);

private:
    bool areFinite(const Tensor& weights);

    onednn::Convolution m_library;
    ContentKey m_checkedWeights;
    bool m_wereFinite = true;
};

} // namespace jitscope::kernels
