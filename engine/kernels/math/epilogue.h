#pragma once

#include "engine/kernels/core/content_key.h"
#include "engine/kernels/kernel.h"

#include <array>

namespace jitscope::kernels {

/// Applies the activation of that name, as `fused_ops` spells it. "Identity" and no name do nothing.
Tensor activate(std::string_view name, Tensor x, float leakySlope = 0);

/// What Grappler fuses into a convolution or a product: a bias or a batch normalisation, perhaps a tensor to add,
/// and perhaps an activation. A node without `fused_ops` has none of them.
class Epilogue {
public:
    explicit Epilogue(const Node& node);

    [[nodiscard]] bool normalizes() const { return m_shift == Shift::BatchNorm; }

    /// Brings scale() and bias() up to date with the node's inputs. They have the wide type of the inputs.
    void prepare(const Context& context, std::int64_t channels);
    /// Either may have no value. They stay the same tensors while the inputs do.
    [[nodiscard]] const Tensor& scale() const { return m_scale; }
    [[nodiscard]] const Tensor& bias() const { return m_bias; }
    /// A scale that is not finite does not distribute over a sum, so scale() and bias() then leave it to this. The
    /// channels must be last.
    [[nodiscard]] Tensor normalizeUnlessFolded(const Context& context, Tensor x) const;
    /// The rest, for a result that has had the scale and the bias.
    [[nodiscard]] Tensor finish(const Context& context, Tensor x) const;

private:
    enum class Shift : std::uint8_t { None, Bias, BatchNorm };

    Shift m_shift = Shift::None;
    bool m_addsTensor = false;
    std::string m_activation;
    float m_leakySlope;
    std::array<ContentKey, 4> m_statistics;
    Tensor m_scale;
    Tensor m_bias;
    Tensor m_unfoldedScale;
};

} // namespace jitscope::kernels
