#include "engine/kernels/registry.h"

#include "engine/graph/basics/text.h"

#include <stdexcept>

namespace jitscope::kernels {
namespace {

class FunctionKernel final : public Kernel {
public:
    explicit FunctionKernel(KernelFunction function) : m_function(function) {}
    void compute(Context& context) override { m_function(context); }

private:
    KernelFunction m_function;
};

} // namespace

void Registry::add(std::string_view op, TypeSet types, KernelFunction function, std::string_view typeAttr) {
    insert(op, {.family = m_family, .types = types, .typeAttr = typeAttr, .function = function});
}

void Registry::add(std::string_view op, TypeSet types, KernelFactory factory, std::string_view typeAttr) {
    insert(op, {.family = m_family, .types = types, .typeAttr = typeAttr, .factory = factory});
}

void Registry::insert(std::string_view op, const Registration& registration) {
    if (!m_byOp.emplace(op, registration).second) {
        throw std::logic_error(concat("two kernels are registered for ", op));
    }
}

std::string Registry::whatIsMissing(const Node& node) const {
    const auto found = m_byOp.find(node.op.name());
    if (found == m_byOp.end()) {
        return node.op.name();
    }
    const AttrValue& type = node.attr(found->second.typeAttr);
    if (type.kind() == AttrValue::Kind::Type && !found->second.types.contains(baseType(type.asType()))) {
        return concat(node.op, " for ", typeName(type.asType()));
    }
    return {};
}

std::unique_ptr<Kernel> Registry::create(const Node& node, const std::shared_ptr<const Library>& library) const {
    const std::string missing = whatIsMissing(node);
    require(missing.empty(), "there is no kernel for ", printable(missing));
    const Registration& registration = m_byOp.at(node.op.name());
    if (registration.factory != nullptr) {
        return registration.factory(node, library);
    }
    return std::make_unique<FunctionKernel>(registration.function);
}

} // namespace jitscope::kernels
