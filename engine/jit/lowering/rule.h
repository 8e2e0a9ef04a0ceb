#pragma once

#include "engine/graph/geometry/data_format.h"
#include "engine/graph/ops/op_rules.h"
#include "engine/jit/ir/builder.h"

#include <functional>
#include <span>
#include <string_view>

namespace jitscope::jit {

using geometry::axesFrom;

/// One node for its rule to express in the IR. A rule gives up by throwing NotGenerated or an Error, so it need only
/// handle what is valid and common.
struct Lowering {
    Builder& ir;
    const Node& node;
    std::span<const Operand> inputs;
    /// What static inference says of the outputs. A result with other sizes is not used.
    std::span<const TensorInfo> expected;
    /// Lowers another op in this node's place, so that it is computed ahead if its inputs are known.
    std::function<Operand(const char* op, std::vector<Operand> inputs)> lowerOp;
    std::vector<Operand> outputs;

    [[nodiscard]] int inputCount() const { return static_cast<int>(inputs.size()); }
    /// An input with fixed sizes.
    [[nodiscard]] const Operand& in(int index) const;
    /// An input that is known when compiling.
    [[nodiscard]] Tensor constant(int index) const;
    [[nodiscard]] Dims expectedDims(int index = 0) const;
    [[nodiscard]] const AttrValue& attr(std::string_view name) const { return node.attr(name); }
    void give(const Operand& output) { outputs.push_back(output); }

    /// A number with the type of another operand.
    [[nodiscard]] Operand like(const Operand& other, double value) const { return ir.number(ir.typeOf(other), value); }
    [[nodiscard]] Operand apply(Opcode opcode, const Operand& x) const { return ir.apply(opcode, {x}); }
    [[nodiscard]] Operand apply(Opcode opcode, const Operand& a, const Operand& b) const {
        return ir.apply(opcode, {a, b});
    }
    [[nodiscard]] Operand apply(Opcode opcode, const Operand& a, double b) const {
        return apply(opcode, a, like(a, b));
    }
    [[nodiscard]] Operand apply(Opcode opcode, double a, const Operand& b) const {
        return apply(opcode, like(b, a), b);
    }
    [[nodiscard]] Operand select(const Operand& condition, const Operand& ifTrue, const Operand& ifFalse) const {
        return ir.apply(Opcode::Select, {condition, ifTrue, ifFalse});
    }
    /// The operand with `count` more axes of size 1 at its end.
    [[nodiscard]] Operand trailed(const Operand& x, int count) const {
        return ir.reshape(x, x.dims + Dims::filled(count, 1));
    }
};

using Rule = void (*)(Lowering&);

struct RuleTable : OpRules<Rule> {
    /// The ops that have a generated form.
    static const RuleTable& all();
};

void addArrayRules(RuleTable& rules);
void addElementwiseRules(RuleTable& rules);
void addProductRules(RuleTable& rules);
void addReductionRules(RuleTable& rules);

} // namespace jitscope::jit
