#include "engine/kernels/core/cast.h"
#include "engine/kernels/core/dispatch.h"
#include "engine/kernels/core/elementwise.h"
#include "engine/kernels/core/movement.h"
#include "engine/kernels/core/parallel.h"
#include "engine/kernels/families.h"
#include "engine/kernels/math/fourier.h"
#include "engine/kernels/registry.h"

namespace jitscope::kernels {
namespace {

enum class Direction : std::uint8_t { Forward, Inverse };

/// Transforms complex128 values along the axes from `first` up to `last`.
Tensor transformed(Direction direction, Tensor x, int first, int last) {
    x.makeExclusive();
    Complex128* values = x.mutableData<Complex128>();
    for (int axis = first; axis < last && !x.empty(); ++axis) {
        const std::int64_t length = x.dim(axis);
        const std::int64_t inner = x.dims().slice(axis + 1).count();
        const FourierTransform transform(static_cast<std::size_t>(length));
        parallelFor(x.size() / length, 50 * length, [&](std::int64_t begin, std::int64_t end) {
            FourierTransform::Signal signal(static_cast<std::size_t>(length));
            FourierTransform::Signal scratch;
            for (std::int64_t i = begin; i < end; ++i) {
                Complex128* line = values + (i / inner * length * inner) + (i % inner);
                for (std::int64_t k = 0; k < length; ++k) {
                    signal[k] = line[k * inner];
                }
                transform.forward(signal, scratch);
                // The inverse is the forward transform read backwards.
                for (std::int64_t k = 0; k < length; ++k) {
                    line[k * inner] = direction == Direction::Forward
                                          ? signal[k]
                                          : signal[(length - k) % length] / static_cast<double>(length);
                }
            }
        });
    }
    return x;
}

/// The input as complex128, cut to the given sizes of its last axes.
Tensor croppedInput(const Context& context, const Dims& sizes) {
    const Tensor& x = context.input(0);
    requireMinimumRank(x, sizes.rank(), "the input");
    const Dims dims = x.dims().slice(0, x.rank() - sizes.rank()) + sizes;
    if (x.empty()) {
        return Tensor::zeros(DataType::Complex128, dims);
    }
    return cast(slice(x, Dims::filled(x.rank(), 0), dims), DataType::Complex128);
}

Dims lengthsOf(const Context& context, int axes) {
    requireDims(context.input(1), {axes}, "fft_length");
    return context.input(1).toDims();
}

/// The spectrum of a real signal is symmetric, so only this much of its last axis is kept.
std::int64_t halfOf(std::int64_t length) { return length > 0 ? (length / 2) + 1 : length; }

template <Direction Way, int Axes> void complexTransform(Context& context) {
    const Tensor& x = context.input(0);
    requireMinimumRank(x, Axes, "the input");
    context.setOutput(0, cast(transformed(Way, cast(x, DataType::Complex128), x.rank() - Axes, x.rank()), x.type()));
}

template <int Axes> void realTransform(Context& context) {
    const int rank = context.input(0).rank();
    const Tensor full =
        transformed(Direction::Forward, croppedInput(context, lengthsOf(context, Axes)), rank - Axes, rank);
    context.setOutput(
        0, cast(sliceAxis(full, rank - 1, 0, halfOf(full.dims().back())), context.attr("Tcomplex").asType()));
}

template <int Axes> void inverseRealTransform(Context& context) {
    const Dims lengths = lengthsOf(context, Axes);
    const std::int64_t kept = halfOf(lengths.back());
    const int last = context.input(0).rank() - 1;
    const Tensor half =
        transformed(Direction::Inverse, croppedInput(context, lengths.with(Axes - 1, kept)), last + 1 - Axes, last);
    const Tensor mirrored = reverse(sliceAxis(half, last, kept > 0 ? 1 : 0, lengths.back() - kept), {last});
    Tensor full = concatenate(std::array{half, unary(UnaryOp::Conj, mirrored)}, last);
    context.setOutput(
        0, cast(transformed(Direction::Inverse, std::move(full), last, last + 1), context.attr("Treal").asType()));
}

} // namespace

void registerFourierOps(Registry& registry) {
    registry.beginFamily("Fourier transforms");
    const auto add = [&](std::string_view op, KernelFunction function) {
        registry.add(op, types::complexes, function, "Tcomplex");
    };
    add("FFT", complexTransform<Direction::Forward, 1>);
    add("FFT2D", complexTransform<Direction::Forward, 2>);
    add("FFT3D", complexTransform<Direction::Forward, 3>);
    add("IFFT", complexTransform<Direction::Inverse, 1>);
    add("IFFT2D", complexTransform<Direction::Inverse, 2>);
    add("IFFT3D", complexTransform<Direction::Inverse, 3>);
    add("RFFT", realTransform<1>);
    add("RFFT2D", realTransform<2>);
    add("RFFT3D", realTransform<3>);
    add("IRFFT", inverseRealTransform<1>);
    add("IRFFT2D", inverseRealTransform<2>);
    add("IRFFT3D", inverseRealTransform<3>);
}

} // namespace jitscope::kernels
