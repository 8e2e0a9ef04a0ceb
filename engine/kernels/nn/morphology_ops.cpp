#include "engine/kernels/core/cast.h"
#include "engine/kernels/core/integers.h"
#include "engine/kernels/core/movement.h"
#include "engine/kernels/core/reduce.h"
#include "engine/kernels/families.h"
#include "engine/kernels/nn/patches.h"
#include "engine/kernels/registry.h"

namespace jitscope::kernels {
namespace {

/// For each output position and channel, the greatest sum of a pixel and a weight, and the first tap that gives it.
struct Dilation {
    explicit Dilation(const Context& context) {
        const Tensor images = widened(context.input(0, 4));
        const Tensor filter = widened(context.input(1, 3));
        const auto list = [&](std::string_view name) { return Dims(context.attr(name).asList().ints); };
        window = Window::of(context.node, images.dims(), filter.dims().slice(0, 2), list("strides"), list("rates"));
        requireDims(filter, window.kernel + Dims{window.channels()}, "the filter");
        const Tensor pixels = patchPixels(window);
        const Tensor patches = extractPatches(window, images);
        const Tensor weights = filter.reshaped({window.kernel.count(), window.channels()});
        const Tensor padding = integerScalar(DataType::Int64, window.input.slice(0, 3).count());
        const Dims dims{pixels.dim(0), 1, window.channels()};
        maxima = broadcastTo(widened(finiteIdentityOf(Reduction::Max, context.input(0).type())), dims);
        taps = Tensor::zeros(DataType::Int64, dims);
        for (std::int64_t tap = 0; tap < window.kernel.count(); ++tap) {
            const Tensor sums = sliceAxis(patches, 1, tap, 1) + weights.row(tap);
            const Tensor isInside =
                binary(BinaryOp::NotEqual, sliceAxis(pixels, 1, tap, 1).reshaped(dims.with(2, 1)), padding);
            const Tensor wins = binary(BinaryOp::LogicalAnd, binary(BinaryOp::Greater, sums, maxima), isInside);
            maxima = select(wins, sums, maxima);
            taps = select(wins, integerScalar(DataType::Int64, tap), taps);
        }
    }

    /// [positions, taps, channels]: the gradient at the tap that won, and zero at the others.
    [[nodiscard]] Tensor byTap(const Tensor& gradient) const {
        requireDims(gradient, window.outputDims(window.channels()), "out_backprop");
        const Tensor hasWon =
            binary(BinaryOp::Equal, taps, positionsUpTo(window.kernel.count()).reshaped({window.kernel.count(), 1}));
        return select(hasWon, widened(gradient).reshaped(taps.dims()), Tensor::zeros(maxima.type(), {}));
    }

    Window window;
    Tensor maxima;
    Tensor taps;
};

void give(const Context& context, const Tensor& result, const Dims& dims) {
    context.setOutput(0, cast(result.reshaped(dims), context.input(0).type()));
}

} // namespace

void registerMorphologyOps(Registry& registry) {
    registry.beginFamily("Images");
    registry.add("Dilation2D", types::reals, [](Context& context) {
        const Dilation dilation(context);
        give(context, dilation.maxima, dilation.window.outputDims(dilation.window.channels()));
    });
    registry.add("Dilation2DBackpropInput", types::reals, [](Context& context) {
        const Dilation dilation(context);
        give(context, sumPatches(dilation.window, dilation.byTap(context.input(2))), context.input(0).dims());
    });
    registry.add("Dilation2DBackpropFilter", types::reals, [](Context& context) {
        give(context, reduce(Reduction::Sum, Dilation(context).byTap(context.input(2)), {0}), context.input(1).dims());
    });
}

} // namespace jitscope::kernels
