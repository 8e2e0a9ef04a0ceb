#pragma once

#include "engine/kernels/kernel.h"

#include <string>
#include <string_view>

/// How ops find the state that they share.
namespace jitscope::kernels {

/// Set by the executor on the stateful nodes of a function, to tell them from nodes of the same name elsewhere.
inline constexpr std::string_view stateOwnerAttr = "_jitscope_owner";

/// The key in Resources of the state that belongs to one node. `kind` keeps the kinds of state apart.
std::string privateKey(std::string_view kind, const Node& node);
/// The same for an op with `container` and `shared_name`.
std::string sharedKey(std::string_view kind, const Node& node);
/// The key of the variable of a VarHandleOp, Variable or VariableV2 node.
inline std::string variableKey(const Node& node) { return sharedKey("variable", node); }
/// Whether each run of the node makes a resource of its own.
bool isAnonymous(const Node& node);

/// What a resource or variant tensor holds. `what` is the kind that is expected: "a tensor list".
[[noreturn]] void failOnPayload(const Payload* payload, std::string_view what);
template <typename T> T& payloadAs(const Tensor& handle, std::string_view what) {
    Payload* payload = handle.payload().get();
    auto* typed = dynamic_cast<T*>(payload);
    if (typed == nullptr) {
        failOnPayload(payload, what);
    }
    return *typed;
}

/// The variable behind a reference or a handle.
TensorCell& variableOf(const Tensor& input);
/// Throws an Error that names the variable when it has no value.
Tensor& initializedValue(TensorCell& variable);

/// A condition as If and While read it: a scalar that is not zero or "", or any other tensor that is not empty.
bool isTruthy(const Tensor& condition);

} // namespace jitscope::kernels
