#include "engine/jit/lowering/written_variables.h"

#include "engine/graph/structure/signature.h"

namespace jitscope::jit {

using Operands = std::vector<Operand>;

void WrittenVariables::follow(const Operand& handle) {
    const TensorInfo& info = m_module.values[handle.value].info;
    const DataType type = info.heldType;
    if ((type == DataType::Float32 || type == DataType::Float64 || isInteger(type)) &&
        info.heldShape.elementCount() > 0) {
        m_variables[handle.value] = {.type = type, .dims = Dims(info.heldShape.dims)};
    }
}

std::optional<Operands> WrittenVariables::lower(const Node& node, std::span<const Operand> inputs, SiteId site) {
    if (std::optional<Operands> outputs = access(node, inputs, site)) {
        return outputs;
    }
    for (const Operand& input : inputs) {
        if (const auto found = m_variables.find(input.value); found != m_variables.end()) {
            store(found->first, found->second);
            // It may have another shape from here on.
            if (node.op == ops::AssignVariableOp) {
                m_variables.erase(found);
            }
        } else if (m_ir.typeOf(input) == DataType::Resource) {
            storeAll();
        }
    }
    m_ir.setSite(site);
    return std::nullopt;
}

std::optional<Operands> WrittenVariables::access(const Node& node, std::span<const Operand> inputs, SiteId site) {
    const auto found = inputs.empty() ? m_variables.end() : m_variables.find(inputs[0].value);
    if (found == m_variables.end()) {
        return std::nullopt;
    }
    Variable& variable = found->second;
    const auto current = [&] {
        return variable.value.value
                   ? variable.value
                   : variable.value = m_callKernel(ops::ReadVariableOp, variable.type, {inputs[0]}).at(0);
    };
    if (node.op == ops::ReadVariableOp && outputType(node, 0) == variable.type) {
        return Operands{current()};
    }
    if (!isOneOf(node.op, {ops::AssignVariableOp, ops::AssignAddVariableOp, ops::AssignSubVariableOp}) ||
        inputs.size() != 2 || !m_module.values[inputs[1].value].isFixed || m_ir.typeOf(inputs[1]) != variable.type ||
        inputs[1].dims != variable.dims) {
        return std::nullopt;
    }
    const Opcode update = node.op == ops::AssignAddVariableOp ? Opcode::Add : Opcode::Subtract;
    variable.value = node.op == ops::AssignVariableOp ? inputs[1] : m_ir.apply(update, {current(), inputs[1]});
    variable.unstored = site;
    return Operands();
}

void WrittenVariables::store(ValueId handle, Variable& variable) {
    const Operand value = std::exchange(variable.value, {});
    if (const SiteId site = std::exchange(variable.unstored, {})) {
        m_ir.setSite(site);
        m_callKernel(ops::AssignVariableOp, variable.type, {Operand::whole(handle, {}), value});
        m_module.ops.back().isDeferredStore = true;
    }
}

void WrittenVariables::storeAll() {
    for (auto& [handle, variable] : m_variables) {
        store(handle, variable);
    }
}

} // namespace jitscope::jit
