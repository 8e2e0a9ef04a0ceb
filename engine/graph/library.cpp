#include "engine/graph/library.h"

#include "engine/graph/ops/op_registry.h"

namespace jitscope {

void Library::addFunction(Function function) {
    function.signature.family = OpFamily::FunctionCall;
    m_hidesBuiltinOp = m_hidesBuiltinOp || OpType::builtin(function.signature.name);
    auto shared = std::make_shared<const Function>(std::move(function));
    m_functions.emplace(shared->signature.name, shared);
}

void Library::addGradient(std::string function, std::string gradient) {
    m_gradients.emplace(std::move(function), std::move(gradient));
}

void Library::addCustomOp(OpDef op) {
    auto shared = std::make_shared<const OpDef>(std::move(op));
    m_customOps.emplace(shared->name, shared);
}

const Function* Library::findFunction(std::string_view name) const {
    const auto found = m_functions.find(name);
    return found == m_functions.end() ? nullptr : found->second.get();
}

std::string_view Library::gradientOf(std::string_view function) const {
    const auto found = m_gradients.find(function);
    return found == m_gradients.end() ? std::string_view() : found->second;
}

const OpDef& Library::findOp(std::string_view name) const {
    if (const Function* function = findFunction(name)) {
        return function->signature;
    }
    if (const OpDef* builtin = findBuiltinOp(name)) {
        return *builtin;
    }
    const auto custom = m_customOps.find(name);
    return custom == m_customOps.end() ? OpDef::unknown() : *custom->second;
}

const OpDef& Library::findOp(OpType op) const {
    return op.isBuiltin() && !m_hidesBuiltinOp ? *findBuiltinOp(op) : findOp(op.name());
}

} // namespace jitscope
