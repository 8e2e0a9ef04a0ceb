#include "engine/jit/codegen/operations.h"

#include "engine/graph/basics/text.h"

#include <cmath>

namespace jitscope::jit {
namespace {

bool isSigned(DataType type) { return isInteger(type) && !isUnsigned(type); }

/// `relation` is "lt" or "le".
Vector ordered(VectorCode& code, std::string_view relation, const Vector& a, const Vector& b) {
    const char* kind = isFloating(a.type) ? "fcmp o" : isSigned(a.type) ? "icmp s" : "icmp u";
    return code.binary(concat(kind, relation), a, b, DataType::Bool);
}

Vector differs(VectorCode& code, const Vector& a, const Vector& b) {
    return code.binary(isFloating(a.type) ? "fcmp une" : "icmp ne", a, b, DataType::Bool);
}

/// A NaN on either side wins, as in TensorFlow.
Vector extreme(VectorCode& code, bool isMaximum, const Vector& a, const Vector& b) {
    const Vector chosen = code.select(isMaximum ? ordered(code, "lt", a, b) : ordered(code, "lt", b, a), b, a);
    // LLVM works this out at once for a constant.
    return isFloating(a.type) ? code.select(code.binary("fcmp uno", b, b, DataType::Bool), b, chosen) : chosen;
}

Vector convert(VectorCode& code, const Vector& x, DataType type) {
    if (type == DataType::Bool) {
        return differs(code, x, code.number(x.type, 0));
    }
    if (isFloating(x.type) && isFloating(type)) {
        return code.cast(type == DataType::Float64 ? "fpext" : "fptrunc", x, type);
    }
    if (isFloating(x.type)) {
        return {code.instruction("freeze " + code.typed(code.cast("fptosi", x, type))), type};
    }
    if (isFloating(type)) {
        return code.cast(isSigned(x.type) ? "sitofp" : "uitofp", x, type);
    }
    if (x.type != DataType::Bool && byteSize(type) <= byteSize(x.type)) {
        return byteSize(type) == byteSize(x.type) ? Vector{x.text, type} : code.cast("trunc", x, type);
    }
    return code.cast(isSigned(x.type) ? "sext" : "zext", x, type);
}

Vector negate(VectorCode& code, const Vector& x) {
    return isFloating(x.type) ? Vector{code.instruction("fneg " + code.typed(x)), x.type}
                              : code.binary("sub", code.number(x.type, 0), x);
}

} // namespace

Vector emitOperation(VectorCode& code, Opcode opcode, DataType type, std::span<const Vector> operands) {
    using enum Opcode;
    const Vector& a = operands.front();
    const Vector& b = operands.back();
    const bool isFloat = isFloating(a.type);
    switch (opcode) {
    case Copy:
        return a;
    case Convert:
        return convert(code, a, type);
    case Abs:
        return isFloat ? code.intrinsic("fabs", {a}) : isSigned(type) ? extreme(code, true, a, negate(code, a)) : a;
    case Negate:
        return negate(code, a);
    case Floor:
    case Ceil:
    case Sqrt:
        return code.intrinsic(nameOf(opcode), {a});
    case Round:
        return code.intrinsic("nearbyint", {a});
    case Add:
    case Subtract:
    case Multiply:
    case Divide:
        return code.binary(concat(isFloat ? "f" : "", nameOf(opcode).substr(0, 3)), a, b);
    case Maximum:
    case Minimum:
        return extreme(code, opcode == Maximum, a, b);
    case And:
    case Or:
    case Xor:
        return code.binary(nameOf(opcode), a, b);
    case Equal:
        return code.binary(isFloat ? "fcmp oeq" : "icmp eq", a, b, type);
    case NotEqual:
        return differs(code, a, b);
    case Less:
    case LessEqual:
        return ordered(code, opcode == Less ? "lt" : "le", a, b);
    case Select:
        return code.select(a, operands[1], b);
    default:
        return emitTranscendental(code, opcode, a);
    }
}

Vector neutralElement(const VectorCode& code, Opcode combiner, DataType type) {
    if (combiner == Opcode::Add || combiner == Opcode::Multiply) {
        return code.number(type, combiner == Opcode::Add ? 0 : 1);
    }
    const bool isLowest = combiner == Opcode::Maximum;
    if (isFloating(type)) {
        return code.number(type, isLowest ? -HUGE_VAL : HUGE_VAL);
    }
    const std::uint64_t allBits = type == DataType::Bool ? 1 : ~std::uint64_t{0} >> (64 - 8 * byteSize(type));
    const std::uint64_t highest = isSigned(type) ? allBits / 2 : allBits;
    return code.literal(type, isLowest ? allBits - highest : highest);
}

} // namespace jitscope::jit
