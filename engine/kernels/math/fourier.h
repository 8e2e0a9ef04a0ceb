#pragma once

#include <complex>
#include <vector>

namespace jitscope::kernels {

/// The discrete Fourier transform of one length, in n log n steps for any n above 0. Threads may share it.
class FourierTransform {
public:
    using Signal = std::vector<std::complex<double>>;

    explicit FourierTransform(std::size_t length);

    /// `values` has the length of the transform. `scratch` only saves allocations from one call to the next.
    void forward(Signal& values, Signal& scratch) const;

private:
    void radix2(Signal& values, Signal& scratch) const;

    /// Half of the roots of unity for the power of two that radix2() takes.
    Signal m_roots;
    /// For other lengths, Bluestein's chirp and the spectrum of its conjugate.
    Signal m_chirp;
    Signal m_chirpSpectrum;
};

} // namespace jitscope::kernels
