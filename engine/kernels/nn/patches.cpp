#include "engine/kernels/nn/patches.h"

#include "engine/kernels/core/indexing.h"
#include "engine/kernels/core/integers.h"
#include "engine/kernels/core/movement.h"
#include "engine/kernels/core/reduce.h"

namespace jitscope::kernels {
namespace {

std::int64_t pixelCount(const Window& window) { return window.input.slice(0, window.input.rank() - 1).count(); }

} // namespace

Tensor patchPixels(const Window& window) {
    const Dims result{window.outputDims(1).count(), window.kernel.count()};
    if (result.count() == 0) {
        return {DataType::Int64, result};
    }
    const Tensor pixels = positionsUpTo(pixelCount(window)).reshaped(window.input.slice(0, window.input.rank() - 1));
    const Tensor padded =
        pad(pixels, Dims{0} + window.before, Dims{0} + window.after, integerScalar(DataType::Int64, pixels.size()));
    const Dims steps = padded.dims().strides();
    Dims between = steps;
    Dims within = steps.slice(1);
    for (int axis = 0; axis < window.kernel.rank(); ++axis) {
        between[axis + 1] *= window.output[axis] > 1 ? window.strides[axis] : 1;
        within[axis] *= window.kernel[axis] > 1 ? window.dilations[axis] : 1;
    }
    return readSlice(padded, {Dims{window.batch()} + window.output + window.kernel, {0, between + within}, result});
}

Tensor extractPatches(const Window& window, const Tensor& images, const Tensor& padding) {
    const Tensor pixels = images.reshaped({pixelCount(window), window.channels()});
    return gather(pad(pixels, {0, 0}, {1, 0}, padding), patchPixels(window));
}

Tensor sumPatches(const Window& window, const Tensor& patches) {
    Tensor sums = Tensor::zeros(patches.type(), {pixelCount(window) + 1, window.channels()});
    scatterRows(ScatterOp::Add, sums, patchPixels(window), patches);
    return sums.rows(0, pixelCount(window)).reshaped(window.input);
}

Tensor maximaOfPatches(const Window& window, const Tensor& images) {
    const Tensor lowest = finiteIdentityOf(Reduction::Max, images.type());
    const Tensor floor = window.kernel.rank() == 3 ? identityOf(Reduction::Max, images.type()) : lowest;
    const Tensor patches = extractPatches(window, binary(BinaryOp::AtLeast, floor, images), lowest);
    return reduce(Reduction::Max, patches, {1}).reshaped(window.outputDims(window.channels()));
}

} // namespace jitscope::kernels
