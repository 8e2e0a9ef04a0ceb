#include "engine/jit/ir/simplify.h"

#include <algorithm>

namespace jitscope::jit {
namespace {

void dropUnused(Module& module) {
    IdVector<ValueId, bool> isUsed(module.values.size());
    for (const Operand& result : module.results) {
        isUsed[result.value] = true;
    }
    for (std::vector<Op>* ops : {&module.ops, &module.derivations}) {
        std::vector<Op> kept;
        for (auto op = ops->rbegin(); op != ops->rend(); ++op) {
            if (op->hasEffects || std::ranges::any_of(op->outputs, [&](ValueId id) { return bool(isUsed[id]); })) {
                for (const Operand& input : op->inputs) {
                    isUsed[input.value] = true;
                }
                kept.push_back(std::move(*op));
            }
        }
        std::ranges::reverse(kept);
        *ops = std::move(kept);
    }
}

/// The operand as a list of `channels` elements, if it is the same for every position.
std::optional<Operand> perChannel(const Operand& operand, std::int64_t channels) {
    const std::optional<Operand> table = operand.reshaped({operand.dims.count() / channels, channels});
    return table && table->strides[0] == 0 ? table->sliced(0, 0, 1).reshaped({channels}) : std::nullopt;
}

/// Whether the convolution took over the work of `user`, its only reader.
bool absorb(const Module& module, Op& convolution, const Op& user) {
    using enum Opcode;
    if (!isElementwise(user.opcode) || user.inputs.size() != 2) {
        return false;
    }
    const bool comesFirst = user.inputs[0].value == convolution.outputs[0];
    const Operand& own = user.inputs[comesFirst ? 0 : 1];
    const Operand& other = user.inputs[comesFirst ? 1 : 0];
    Epilogue& epilogue = convolution.windowed->epilogue;
    if (!module.covers(own) || (user.opcode == Subtract && !comesFirst)) {
        return false;
    }
    const std::optional<double> number = module.uniformNumber(other);
    if (epilogue.isRectified) {
        const bool caps = user.opcode == Minimum && number > 0;
        epilogue.ceiling = caps ? std::min(epilogue.ceiling, static_cast<float>(*number)) : epilogue.ceiling;
        return caps;
    }
    if (user.opcode == Maximum) {
        epilogue.isRectified = number == 0;
        return epilogue.isRectified;
    }
    const bool hasResidual = convolution.inputs.size() > 2;
    if (module.isKnown(other)) {
        const std::optional<Operand> list = perChannel(other, convolution.inputs[1].dims.back());
        const bool folds =
            list && (user.opcode == Add || user.opcode == Subtract || (user.opcode == Multiply && !hasResidual));
        if (folds) {
            epilogue.affine.push_back({user.opcode, *list});
        }
        return folds;
    }
    const bool adds = user.opcode == Add && !hasResidual && module.covers(other);
    if (adds) {
        convolution.inputs.push_back(other);
    }
    return adds;
}

void absorbEpilogues(Module& module) {
    struct Readers {
        int count = 0;
        std::size_t last = 0;
    };
    IdVector<ValueId, Readers> readers(module.values.size());
    for (std::size_t place = 0; place < module.ops.size(); ++place) {
        for (const Operand& input : module.ops[place].inputs) {
            readers[input.value] = {readers[input.value].count + 1, place};
        }
    }
    for (const Operand& result : module.results) {
        readers[result.value].count = 2;
    }
    // A convolution moves to the place of what it absorbs, where the loop meets it again.
    for (Op& op : module.ops) {
        if (op.opcode != Opcode::Convolution || readers[op.outputs[0]].count != 1) {
            continue;
        }
        if (Op& user = module.ops[readers[op.outputs[0]].last]; absorb(module, op, user)) {
            op.outputs = user.outputs;
            op.sites.push_back(user.sites.back());
            user = std::exchange(op, {});
        }
    }
    std::erase_if(module.ops, [](const Op& op) { return op.sites.empty(); });
}

} // namespace

void simplify(Module& module) {
    dropUnused(module);
    absorbEpilogues(module);
}

} // namespace jitscope::jit
