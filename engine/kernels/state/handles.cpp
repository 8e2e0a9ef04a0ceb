#include "engine/kernels/state/handles.h"

#include "engine/graph/basics/text.h"
#include "engine/kernels/state/families.h"

namespace jitscope::kernels {

std::string privateKey(std::string_view kind, const Node& node) {
    return concat(kind, '\n', node.attrs[stateOwnerAttr].asString(), '\n', node.name);
}

std::string sharedKey(std::string_view kind, const Node& node) {
    const std::string& name = node.attrs["shared_name"].asString();
    return concat(kind, '\n', node.attrs["container"].asString(), '\n', name.empty() ? node.name : name);
}

bool isAnonymous(const Node& node) {
    return node.attrs["shared_name"].asString() == "cd2c89b7-88b7-44c8-ad83-06c2a9158347";
}

void failOnPayload(const Payload* payload, std::string_view what) {
    fail("expected ", what, ", but the input holds ", payload == nullptr ? "nothing" : payload->describe());
}

TensorCell& variableOf(const Tensor& input) {
    return input.isReference() ? input.cell() : payloadAs<TensorCell>(input, "a variable");
}

Tensor& initializedValue(TensorCell& variable) {
    require(bool(variable.value), "the variable '", variable.name,
            "' has no value: no checkpoint restored it, and its initializer was not run");
    return variable.value;
}

bool isTruthy(const Tensor& condition) {
    if (condition.rank() > 0) {
        return !condition.empty();
    }
    return condition.type() == DataType::String ? !condition.item<std::string>().empty() : condition.numberAt(0) != 0;
}

void registerStateKernels(Registry& registry) {
    registerVariables(registry);
    registerOptimizers(registry);
    registerModelFiles(registry);
    registerTensorLists(registry);
    registerTensorArrays(registry);
}

} // namespace jitscope::kernels
