#pragma once

#include "engine/jit/ir/builder.h"

#include <functional>
#include <map>
#include <optional>
#include <span>

namespace jitscope::jit {

/// Follows the values of the variables that a unit writes, so that a read after a write costs nothing and an
/// optimizer's arithmetic fuses into one loop. A variable is stored only when something else could see it.
class WrittenVariables {
public:
    /// Adds a call of a variable op's kernel, for a variable of this type.
    using CallKernel =
        std::function<std::vector<Operand>(OpType op, DataType type, const std::vector<Operand>& inputs)>;

    WrittenVariables(Module& module, Builder& ir, CallKernel callKernel)
        : m_module(module), m_ir(ir), m_callKernel(std::move(callKernel)) {}

    /// An argument that no other argument is the same variable as.
    void follow(const Operand& handle);
    /// The outputs of a read or a write that it can stand in for. For any other node it gives nothing, after it has
    /// stored what that node may see.
    std::optional<std::vector<Operand>> lower(const Node& node, std::span<const Operand> inputs, SiteId site);
    void storeAll();

private:
    struct Variable {
        DataType type = DataType::Invalid;
        Dims dims;
        /// Unset while only the variable itself knows.
        Operand value;
        /// The last write, while its value is not stored.
        SiteId unstored;
    };

    std::optional<std::vector<Operand>> access(const Node& node, std::span<const Operand> inputs, SiteId site);
    void store(ValueId handle, Variable& variable);

    Module& m_module;
    Builder& m_ir;
    CallKernel m_callKernel;
    std::map<ValueId, Variable> m_variables;
};

} // namespace jitscope::jit
