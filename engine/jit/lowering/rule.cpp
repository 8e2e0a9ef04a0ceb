#include "engine/jit/lowering/rule.h"

namespace jitscope::jit {

const Operand& Lowering::in(int index) const {
    expect(index >= 0 && index < inputCount());
    const Operand& input = inputs[static_cast<std::size_t>(index)];
    expect(ir.module().values[input.value].isFixed);
    return input;
}

Tensor Lowering::constant(int index) const {
    expect(index >= 0 && index < inputCount());
    const Operand& input = inputs[static_cast<std::size_t>(index)];
    expect(ir.module().isConstant(input));
    return ir.module().knownTensor(input);
}

Dims Lowering::expectedDims(int index) const {
    expect(index < std::ssize(expected));
    const Shape& shape = expected[static_cast<std::size_t>(index)].shape;
    expect(shape.elementCount() > 0);
    return Dims(shape.dims);
}

const RuleTable& RuleTable::all() {
    static const RuleTable table = [] {
        RuleTable rules;
        for (const auto add : {addArrayRules, addElementwiseRules, addProductRules, addReductionRules}) {
            add(rules);
        }
        return rules;
    }();
    return table;
}

} // namespace jitscope::jit
