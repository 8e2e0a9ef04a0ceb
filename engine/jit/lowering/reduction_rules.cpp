#include "engine/graph/geometry/checks.h"
#include "engine/jit/lowering/rule.h"

#include <algorithm>

namespace jitscope::jit {
namespace {

using enum Opcode;

Dims axesOf(const Lowering& at) {
    Dims axes;
    for (const std::int64_t axis : at.constant(1).toDims()) {
        const int place = geometry::normalizeAxis(axis, at.in(0).rank());
        expect(std::ranges::find(axes, place) == axes.end());
        axes.append(place);
    }
    return axes;
}

Operand mean(const Lowering& at, const Operand& x, const Dims& axes) {
    const Operand total = at.ir.reduce(Add, x, axes);
    const std::int64_t count = x.dims.count() / total.dims.count();
    return at.apply(Divide, total, static_cast<double>(count));
}

template <Opcode Combiner> void reduce(Lowering& at) {
    at.give(at.ir.reshape(at.ir.reduce(Combiner, at.in(0), axesOf(at)), at.expectedDims()));
}

/// The logits less their maximum, the exponentials of those, and their sum.
std::array<Operand, 3> exponentials(const Lowering& at) {
    const Operand& logits = at.in(0);
    const Dims last{logits.rank() - 1};
    const Operand shifted = at.apply(Subtract, logits, at.ir.reduce(Maximum, logits, last));
    const Operand grown = at.apply(Exp, shifted);
    return {shifted, grown, at.ir.reduce(Add, grown, last)};
}

int channelAxis(const Lowering& at) { return geometry::DataFormat(at.node).channelAxis(at.in(0).rank()); }

/// Gathers one value for each channel of the first input, and applies one.
struct Channels {
    explicit Channels(const Lowering& lowering)
        : at(lowering), axis(channelAxis(at)), others(axesFrom(0, at.in(0).rank())) {
        expect((at.in(0).rank() == 4 || at.in(0).rank() == 5) && at.ir.typeOf(at.in(0)) == DataType::Float32);
        others.erase(axis);
    }

    [[nodiscard]] Dims dims() const { return {at.in(0).dims[axis]}; }
    [[nodiscard]] double count() const { return static_cast<double>(at.in(0).dims.with(axis, 1).count()); }
    [[nodiscard]] Operand flat(const Operand& x) const { return at.ir.reshape(x, dims()); }
    [[nodiscard]] Operand spread(int input) const {
        expect(at.in(input).dims == dims());
        return at.ir.reshape(at.in(input), Dims::filled(at.in(0).rank(), 1).with(axis, dims()[0]));
    }
    [[nodiscard]] Operand inverseDeviation(const Operand& variance) const {
        return at.apply(Divide, 1, at.apply(Sqrt, at.apply(Add, variance, at.attr("epsilon").asFloat())));
    }

    const Lowering& at;
    int axis;
    Dims others;
};

void normalizeByBatch(Lowering& at) {
    const Channels channels(at);
    const Operand average = mean(at, at.in(0), channels.others);
    const Operand centred = at.apply(Subtract, at.in(0), average);
    const Operand variance = mean(at, at.apply(Multiply, centred, centred), channels.others);
    const Operand factor = at.apply(Multiply, channels.spread(1), channels.inverseDeviation(variance));
    const float weight = at.attr("exponential_avg_factor").asFloat(1);
    const auto running = [&](int input, const Operand& ofBatch) {
        return channels.flat(weight == 1 ? ofBatch
                                         : at.apply(Add, at.apply(Multiply, channels.spread(input), 1 - weight),
                                                    at.apply(Multiply, ofBatch, weight)));
    };
    at.give(at.apply(Add, at.apply(Multiply, centred, factor), channels.spread(2)));
    at.give(running(3, average));
    // The running variance is the unbiased estimate.
    at.give(running(4, at.apply(Multiply, variance, channels.count() / std::max(channels.count() - 1, 1.0))));
    at.outputs.insert(at.outputs.end(), {channels.flat(average), channels.flat(variance)});
    at.outputs.resize(at.expected.size(), at.like(average, 0));
}

void normalizeBackwards(Lowering& at) {
    const Channels channels(at);
    Operand gradient = at.in(0);
    expect(at.in(1).dims == gradient.dims);
    const Operand inverse = channels.inverseDeviation(channels.spread(4));
    const Operand centred = at.apply(Subtract, at.in(1), channels.spread(3));
    const Operand ofOffset = at.ir.reduce(Add, gradient, channels.others);
    const Operand ofScale =
        at.apply(Multiply, at.ir.reduce(Add, at.apply(Multiply, gradient, centred), channels.others), inverse);
    if (at.attr("is_training").isTrue()) {
        // The statistics of the batch depend on the input too.
        const Operand slope = at.apply(Divide, at.apply(Multiply, ofScale, inverse), channels.count());
        gradient =
            at.apply(Subtract, gradient,
                     at.apply(Add, at.apply(Multiply, centred, slope), at.apply(Divide, ofOffset, channels.count())));
    }
    const Operand unused = at.ir.addKnown(Value::Kind::Constant, Tensor(DataType::Float32, {0}));
    at.outputs = {at.apply(Multiply, gradient, at.apply(Multiply, channels.spread(2), inverse)), channels.flat(ofScale),
                  channels.flat(ofOffset), unused, unused};
}

/// With stored statistics it is a scale and a bias, which a convolution before it can take into its weights.
void normalizeBatch(Lowering& at) {
    const Operand& x = at.in(0);
    const int axis = channelAxis(at);
    expect(x.rank() == 4 || x.rank() == 5);
    for (int i = 1; i <= 4; ++i) {
        expect(at.in(i).dims == Dims{x.dims[axis]});
    }
    const Operand variance = at.lowerOp("AddV2", {at.in(4), at.like(at.in(4), at.attr("epsilon").asFloat())});
    const Operand scale = at.lowerOp("Mul", {at.lowerOp("Rsqrt", {variance}), at.in(1)});
    const auto spread = [&](const Operand& perChannel) { return at.trailed(perChannel, x.rank() - 1 - axis); };
    const Operand centred = at.apply(Subtract, x, spread(at.in(3)));
    at.outputs = {at.apply(Add, at.apply(Multiply, centred, spread(scale)), spread(at.in(2))), at.in(3), at.in(4),
                  at.in(3), at.in(4)};
    at.outputs.resize(at.expected.size(), at.like(scale, 0));
}

} // namespace

void addReductionRules(RuleTable& rules) {
    rules.add("Sum", reduce<Add>);
    rules.add("Prod", reduce<Multiply>);
    rules.add("Max Any", reduce<Maximum>);
    rules.add("Min All", reduce<Minimum>);
    rules.add("Mean", [](Lowering& at) { at.give(at.ir.reshape(mean(at, at.in(0), axesOf(at)), at.expectedDims())); });
    rules.add("L2Loss", [](Lowering& at) {
        const Operand total = at.ir.reduce(Add, at.apply(Multiply, at.in(0), at.in(0)), axesFrom(0, at.in(0).rank()));
        at.give(at.ir.reshape(at.apply(Divide, total, 2), {}));
    });
    rules.add("BiasAddGrad", [](Lowering& at) {
        expect(at.in(0).rank() >= 2);
        Dims axes = axesFrom(0, at.in(0).rank());
        axes.erase(channelAxis(at));
        at.give(at.ir.reshape(at.ir.reduce(Add, at.in(0), axes), at.expectedDims()));
    });
    rules.add("Softmax", [](Lowering& at) {
        const auto [shifted, grown, total] = exponentials(at);
        at.give(at.apply(Multiply, grown, at.apply(Divide, 1, total)));
    });
    rules.add("LogSoftmax", [](Lowering& at) {
        const auto [shifted, grown, total] = exponentials(at);
        at.give(at.apply(Subtract, shifted, at.apply(Log, total)));
    });
    rules.add("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3",
              [](Lowering& at) { at.attr("is_training").isTrue() ? normalizeByBatch(at) : normalizeBatch(at); });
    rules.add("FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3", normalizeBackwards);
}

} // namespace jitscope::jit
