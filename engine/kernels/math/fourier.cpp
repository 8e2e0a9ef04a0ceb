#include "engine/kernels/math/fourier.h"

#include <bit>
#include <numbers>

namespace jitscope::kernels {

FourierTransform::FourierTransform(std::size_t length) {
    const std::size_t padded = std::has_single_bit(length) ? length : std::bit_ceil((2 * length) - 1);
    const auto turned = [](std::size_t part, std::size_t whole) {
        return std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(part) / static_cast<double>(whole));
    };
    for (std::size_t i = 0; i < padded / 2; ++i) {
        m_roots.push_back(turned(i, padded));
    }
    if (padded == length) {
        return;
    }
    m_chirpSpectrum.resize(padded);
    for (std::size_t i = 0; i < length; ++i) {
        m_chirp.push_back(turned(i * i % (2 * length), 2 * length));
        m_chirpSpectrum[i] = m_chirpSpectrum[(padded - i) % padded] = std::conj(m_chirp[i]);
    }
    Signal scratch;
    radix2(m_chirpSpectrum, scratch);
}

void FourierTransform::forward(Signal& values, Signal& scratch) const {
    if (m_chirp.empty()) {
        radix2(values, scratch);
        return;
    }
    // The transform is a convolution with the chirp. Conjugating before and after makes the second pass an inverse.
    for (std::size_t i = 0; i < m_chirp.size(); ++i) {
        values[i] *= m_chirp[i];
    }
    values.resize(m_chirpSpectrum.size());
    radix2(values, scratch);
    for (std::size_t i = 0; i < values.size(); ++i) {
        values[i] = std::conj(values[i] * m_chirpSpectrum[i]);
    }
    radix2(values, scratch);
    values.resize(m_chirp.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
        values[i] = std::conj(values[i]) * m_chirp[i] / static_cast<double>(m_chirpSpectrum.size());
    }
}

/// Stockham's form, which needs no reordering.
void FourierTransform::radix2(Signal& values, Signal& scratch) const {
    const std::size_t half = m_roots.size();
    scratch.resize(values.size());
    for (std::size_t span = 1; span <= half; span *= 2) {
        for (std::size_t start = 0; start < half; start += span) {
            for (std::size_t i = start; i < start + span; ++i) {
                scratch[i + start] = values[i] + values[i + half];
                scratch[i + start + span] = (values[i] - values[i + half]) * m_roots[start];
            }
        }
        values.swap(scratch);
    }
}

} // namespace jitscope::kernels
