#pragma once

#include "engine/jit/ir/module.h"

#include <exception>
#include <initializer_list>
#include <map>
#include <unordered_map>

namespace jitscope::jit {

/// Thrown for what has no generated form. The node then runs its kernel, which also reports what is wrong with it.
struct NotGenerated : std::exception {};
inline void expect(bool canGenerate) {
    if (!canGenerate) {
        throw NotGenerated();
    }
}

/// Adds ops to a module. It computes nothing twice and drops ops that change nothing. Its operands must be fixed; for
/// types or sizes that do not fit it throws NotGenerated or an Error.
class Builder {
public:
    struct Padding {
        Operand inner;
        geometry::Margins margins;
    };

    explicit Builder(Module& module) : m_module(module) {}

    [[nodiscard]] const Module& module() const { return m_module; }
    [[nodiscard]] DataType typeOf(const Operand& operand) const { return m_module.typeOf(operand); }
    /// The ops added from now on belong to this site.
    void setSite(SiteId site) { m_site = site; }
    [[nodiscard]] SiteId site() const { return m_site; }

    Operand addValue(Value::Kind kind, TensorInfo info);
    Operand addKnown(Value::Kind kind, Tensor tensor);
    Operand number(DataType type, double value);
    void add(Op op);
    /// Adds an op with one new result.
    Operand add(Op op, DataType type, const Dims& dims);

    /// Broadcasts the operands.
    Operand apply(Opcode opcode, std::initializer_list<Operand> operands);
    Operand convert(const Operand& x, DataType type);
    /// The reduced axes stay, with size 1.
    Operand reduce(Opcode combiner, const Operand& x, const Dims& axes);
    /// Of float32 [batch..., rows, depth] and [batch..., depth, columns].
    Operand multiply(const Operand& a, const Operand& b);
    /// An operand that covers its value, by a copy if need be.
    Operand packed(const Operand& x);
    Operand reshape(const Operand& x, const Dims& dims);
    Operand concatenate(std::span<const Operand> parts, int axis);
    /// Copies each part to its place in a result of these sizes, in order.
    Operand assemble(std::vector<Operand> parts, std::vector<Operand> places, const Dims& dims);
    Operand pad(const Padding& padding, const Operand& filler);

    /// What `x` is a zero-padded copy of, if it is one.
    [[nodiscard]] const Padding* zeroPaddingOf(const Operand& x) const;
    /// Whether `x` is known to have no negative element.
    [[nodiscard]] bool isRectified(const Operand& x) const;

private:
    Operand addOnce(Op op, DataType type, const Dims& dims);
    std::optional<Operand> sumOverBatch(const Operand& x, const Dims& dims);

    Module& m_module;
    SiteId m_site;
    std::map<std::vector<std::int64_t>, Operand> m_computed;
    std::map<std::pair<DataType, std::string>, Operand> m_scalars;
    std::unordered_map<ValueId, Padding> m_zeroPaddings;
    std::unordered_map<ValueId, bool> m_isRectified;
    std::unordered_map<ValueId, std::pair<Operand, Operand>> m_factors;
};

} // namespace jitscope::jit
