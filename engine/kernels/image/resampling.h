#pragma once

#include "engine/graph/tensors/tensor.h"

#include <vector>

namespace jitscope::kernels {

/// How each position of a resized axis is a weighted sum of positions of the original.
class Resampling {
public:
    explicit Resampling(std::int64_t inputSize) : m_inputSize(inputSize) {}

    /// Adds a term to the current output position. A source past an edge means that edge.
    void add(std::int64_t source, float weight);
    /// Two terms, computed as low + (high - low) * fraction, which differs from their sum for an infinity. Either each
    /// position has one blend and nothing else, or none has.
    void addBlend(std::int64_t low, std::int64_t high, float fraction);
    /// Scales the weights of the current position so that they sum to one.
    void normalize();
    void finishPosition() { m_starts.push_back(m_terms.size()); }

    /// The map that carries a gradient back.
    [[nodiscard]] Resampling transposed() const;
    /// Resizes one axis of a float32 or float64 tensor.
    [[nodiscard]] Tensor apply(const Tensor& x, int axis) const;

private:
    struct Term {
        std::int64_t source;
        float weight;
    };

    template <typename T> void sumTerms(std::int64_t position, T* out, const T* in, std::int64_t inner) const;

    std::int64_t m_inputSize;
    bool m_hasOnlyBlends = false;
    std::vector<Term> m_terms;
    std::vector<std::size_t> m_starts{0};
};

} // namespace jitscope::kernels
