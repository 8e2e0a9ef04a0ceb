#include "engine/jit/ir/module.h"

#include "engine/graph/basics/text.h"
#include "engine/kernels/core/movement.h"

#include <algorithm>

namespace jitscope::jit {
namespace {

std::string textOf(const Module& module, const Operand& operand) {
    if (const auto number = module.uniformNumber(operand)) {
        return AttrValue::ofFloat(static_cast<float>(*number)).toString();
    }
    const Value& value = module.values[operand.value];
    std::string text = concat(module.isConstant(operand) ? "%constant"
                              : value.known              ? "%weight"
                                                         : "%",
                              operand.value.value());
    if (value.isFixed && (operand.dims != value.dims || !module.covers(operand))) {
        text += " as " + operand.dims.toString();
        text += operand.isRowMajor() ? "" : " by " + operand.strides.toString();
        text += operand.offset == 0 ? "" : concat(" from ", operand.offset);
    }
    return text;
}

std::string textOf(const Module& module, std::span<const Operand> operands) {
    std::vector<std::string> texts;
    for (const Operand& operand : operands) {
        texts.push_back(textOf(module, operand));
    }
    return join(texts, ", ");
}

} // namespace

std::string_view nameOf(Opcode opcode) {
    static const std::vector<std::string_view> names =
        split("copy convert abs negate floor ceil round sqrt exp expm1 log log1p tanh erf erfc add subtract multiply "
              "divide maximum minimum and or xor equal not-equal less less-equal select reduce assemble convolution "
              "pool filter-gradient product interpreted control",
              ' ');
    return names[static_cast<std::size_t>(opcode)];
}

std::string describe(const Op& op) {
    if (op.node != nullptr) {
        return concat(op.opcode == Opcode::Control ? "compiled " : "kernel of ", op.node->op);
    }
    if (op.opcode == Opcode::Reduce) {
        return concat("reduce by ", nameOf(op.combiner));
    }
    if (op.opcode != Opcode::Convolution) {
        return std::string(nameOf(op.opcode));
    }
    const Epilogue& epilogue = op.windowed->epilogue;
    const auto scales = std::ranges::count(epilogue.affine, Opcode::Multiply, &Epilogue::Affine::opcode);
    std::vector<std::string> parts{scales > 0 ? "scale" : "", scales < std::ssize(epilogue.affine) ? "bias" : "",
                                   op.inputs.size() > 2 ? "residual" : "", epilogue.isRectified ? "relu" : ""};
    std::erase(parts, "");
    return concat(op.windowed->isProduct ? "packed product" : "convolution", parts.empty() ? "" : " with ",
                  join(parts, ", "));
}

bool Module::covers(const Operand& operand) const {
    const Value& value = values[operand.value];
    return !value.isFixed ||
           (operand.offset == 0 && operand.dims.count() == value.dims.count() && operand.isRowMajor());
}

Tensor Module::read(const Operand& operand, Tensor whole) const {
    const Value& value = values[operand.value];
    if (covers(operand)) {
        return !value.isFixed || operand.dims == value.dims ? std::move(whole) : whole.reshaped(operand.dims);
    }
    return kernels::readSlice(whole, {operand.dims, {operand.offset, operand.strides}, operand.dims});
}

std::optional<double> Module::uniformNumber(const Operand& operand) const {
    const Value& value = values[operand.value];
    const DataType type = value.info.type;
    if (!isConstant(operand) || !value.isFixed || !operand.isUniform() ||
        (!isFloating(type) && !isInteger(type) && type != DataType::Bool)) {
        return std::nullopt;
    }
    return value.known.numberAt(operand.offset);
}

std::string Module::toString() const {
    const auto declared = [&](ValueId id) { return concat('%', id.value(), ": ", values[id].info.toString()); };
    std::string text;
    for (const ValueId argument : arguments) {
        if (values[argument].kind == Value::Kind::Argument && values[argument].info.type != DataType::Resource) {
            text += concat(declared(argument), " = argument\n");
        }
    }
    for (const Op& op : ops) {
        std::vector<std::string> outputs;
        std::ranges::transform(op.outputs, std::back_inserter(outputs), declared);
        text += concat(join(outputs, ", "), outputs.empty() ? "" : " = ", describe(op), " (", textOf(*this, op.inputs),
                       ")  # ", printable(sites[op.sites.back()].node->name), '\n');
    }
    return concat(text, "return ", textOf(*this, results), '\n');
}

} // namespace jitscope::jit
