#include "engine/graph/geometry/data_format.h"
#include "engine/kernels/core/cast.h"
#include "engine/kernels/core/elementwise.h"
#include "engine/kernels/core/reduce.h"
#include "engine/kernels/families.h"
#include "engine/kernels/registry.h"

#include <algorithm>

namespace jitscope::kernels {
namespace {

Tensor clamped(Tensor x, const Tensor& floor, const Tensor& ceiling) {
    return binary(BinaryOp::Maximum, binary(BinaryOp::Minimum, std::move(x), ceiling), floor);
}

Tensor nearest(Tensor x) { return unary(UnaryOp::Floor, binary(BinaryOp::Add, std::move(x), 0.5)); }

/// The range, shifted so that one level is exactly zero. It is in the attributes, or the inputs from `firstInput` on.
struct Levels {
    Levels(const Context& context, int firstInput) {
        const Tensor& x = context.input(firstInput - 1);
        const bool hasInputs = context.inputCount() > firstInput;
        low = hasInputs ? context.input(firstInput) : Tensor::scalar(context.attr("min").asFloat());
        high = hasInputs ? context.input(firstInput + 1) : Tensor::scalar(context.attr("max").asFloat());
        require(low.rank() <= std::min(x.rank(), 1) && low.dims() == x.dims().slice(x.rank() - low.rank()) &&
                    high.dims() == low.dims(),
                "min and max must be scalars, or have an entry for each channel of the shape ", x.dims());
        isUnset = binary(BinaryOp::LogicalAnd, binary(BinaryOp::Equal, low, 0), binary(BinaryOp::Equal, high, 0));
        const std::int64_t bits = context.attr("num_bits").asInt();
        require(bits >= 2 && bits <= 16, "num_bits must be between 2 and 16");
        const Tensor first = Tensor::scalar(context.attr("narrow_range").isTrue() ? 1.F : 0.F);
        const Tensor last = Tensor::scalar(static_cast<float>((1 << bits) - 1));
        step = (high - low) / (last - first);
        inverseStep = (last - first) / (high - low);
        const Tensor zeroLevel = nearest(clamped(first - (low / step), first, last));
        floor = (first - zeroLevel) * step;
        ceiling = (last - zeroLevel) * step;
    }

    Tensor low;
    Tensor high;
    /// Variables start with both ends at zero.
    Tensor isUnset;
    Tensor step;
    Tensor inverseStep;
    Tensor floor;
    Tensor ceiling;
};

void fakeQuantize(Context& context) {
    const Levels levels(context, 1);
    const Tensor steps = (clamped(context.take(0), levels.floor, levels.ceiling) - levels.floor) * levels.inverseStep;
    const Tensor rounded = (nearest(steps) * levels.step) + levels.floor;
    context.setOutput(0, select(levels.isUnset, levels.low, rounded));
}

/// The gradient passes straight through inside the range. Outside, it goes to the nearer end.
void fakeQuantizeBackwards(Context& context) {
    const Tensor& gradient = context.input(0);
    const Tensor& x = context.input(1);
    requireDims(gradient, x.dims(), "the gradient");
    const Levels levels(context, 2);
    const auto passed = [&](const Tensor& where, bool ifUnset) {
        return select(levels.isUnset, ifUnset ? gradient : Tensor::scalar(0.F),
                      gradient * cast(where, DataType::Float32));
    };
    context.setOutput(0, passed(binary(BinaryOp::LogicalAnd, binary(BinaryOp::GreaterEqual, x, levels.floor),
                                       binary(BinaryOp::LessEqual, x, levels.ceiling)),
                                true));
    if (context.outputCount() > 1) {
        const Dims axes = geometry::axesFrom(0, x.rank() - levels.low.rank());
        context.setOutput(1, reduce(Reduction::Sum, passed(binary(BinaryOp::Less, x, levels.floor), false), axes));
        context.setOutput(2, reduce(Reduction::Sum, passed(binary(BinaryOp::Greater, x, levels.ceiling), false), axes));
    }
}

} // namespace

void registerQuantizingOps(Registry& registry) {
    registry.beginFamily("Elementwise");
    for (const char* op : {"FakeQuantWithMinMaxArgs", "FakeQuantWithMinMaxVars", "FakeQuantWithMinMaxVarsPerChannel"}) {
        registry.add(op, types::float32, fakeQuantize);
    }
    for (const char* op : {"FakeQuantWithMinMaxArgsGradient", "FakeQuantWithMinMaxVarsGradient",
                           "FakeQuantWithMinMaxVarsPerChannelGradient"}) {
        registry.add(op, types::float32, fakeQuantizeBackwards);
    }
}

} // namespace jitscope::kernels
