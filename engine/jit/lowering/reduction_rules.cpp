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

/// With stored statistics it is a scale and a bias, which a convolution before it can take into its weights.
void normalizeBatch(Lowering& at) {
    const Operand& x = at.in(0);
    const int axis = channelAxis(at);
    expect(!at.attr("is_training").isTrue() && (x.rank() == 4 || x.rank() == 5));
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
    rules.add("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3", normalizeBatch);
}

} // namespace jitscope::jit
