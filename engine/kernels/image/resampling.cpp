#include "engine/kernels/image/resampling.h"

#include "engine/kernels/core/dispatch.h"
#include "engine/kernels/core/parallel.h"
#include "engine/kernels/core/vectorize.h"

#include <algorithm>
#include <limits>

namespace jitscope::kernels {

void Resampling::add(std::int64_t source, float weight) {
    m_terms.push_back({std::clamp<std::int64_t>(source, 0, m_inputSize - 1), weight});
}

void Resampling::addBlend(std::int64_t low, std::int64_t high, float fraction) {
    add(low, 1 - fraction);
    add(high, fraction);
    m_hasOnlyBlends = true;
}

void Resampling::normalize() {
    const std::span terms = std::span(m_terms).subspan(m_starts.back());
    float total = 0;
    for (const Term& term : terms) {
        total += term.weight;
    }
    for (Term& term : terms) {
        term.weight = std::abs(total) >= 1000 * std::numeric_limits<float>::min() ? term.weight / total : 0;
    }
}

Resampling Resampling::transposed() const {
    std::vector<std::vector<Term>> readers(static_cast<std::size_t>(m_inputSize));
    Resampling back(std::ssize(m_starts) - 1);
    for (std::int64_t position = 0; position < back.m_inputSize; ++position) {
        for (std::size_t i = m_starts[position]; i < m_starts[position + 1]; ++i) {
            readers[m_terms[i].source].push_back({position, m_terms[i].weight});
        }
    }
    for (const std::vector<Term>& terms : readers) {
        back.m_terms.insert(back.m_terms.end(), terms.begin(), terms.end());
        back.finishPosition();
    }
    return back;
}

template <typename T> void Resampling::sumTerms(std::int64_t position, T* out, const T* in, std::int64_t inner) const {
    if (m_hasOnlyBlends) {
        const Term* pair = &m_terms[m_starts[position]];
        const T* low = in + (pair[0].source * inner);
        const T* high = in + (pair[1].source * inner);
        const T fraction = pair[1].weight;
#pragma omp simd
        for (std::int64_t i = 0; i < inner; ++i) {
            out[i] = low[i] + ((high[i] - low[i]) * fraction);
        }
        return;
    }
    std::fill_n(out, inner, T{0});
    for (std::size_t term = m_starts[position]; term < m_starts[position + 1]; ++term) {
        const T* source = in + (m_terms[term].source * inner);
        const T weight = m_terms[term].weight;
#pragma omp simd
        for (std::int64_t i = 0; i < inner; ++i) {
            out[i] += weight * source[i];
        }
    }
}

Tensor Resampling::apply(const Tensor& x, int axis) const {
    require(x.dim(axis) == m_inputSize, "axis ", axis, " of the shape ", x.dims(), " must have the size ", m_inputSize);
    const std::int64_t outputSize = std::ssize(m_starts) - 1;
    const std::int64_t inner = x.dims().slice(axis + 1).count();
    Tensor result(x.type(), x.dims().with(axis, outputSize));
    dispatchFloat(x.type(), [&]<typename T>() {
        T* out = result.mutableData<T>();
        parallelFor(inner > 0 ? result.size() / inner : 0, (2 * inner) + 20, [&](std::int64_t begin, std::int64_t end) {
            vectorized([=, this, in = x.data<T>()] {
                for (std::int64_t i = begin; i < end; ++i) {
                    sumTerms(i % outputSize, out + (i * inner), in + (i / outputSize * m_inputSize * inner), inner);
                }
            });
        });
    });
    return result;
}

} // namespace jitscope::kernels
