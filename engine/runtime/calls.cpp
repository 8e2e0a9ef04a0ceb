#include "engine/runtime/calls.h"

#include "engine/graph/basics/text.h"
#include "engine/kernels/state/handles.h"
#include "engine/runtime/gradient.h"

namespace jitscope::runtime {

bool isLoop(const Node& node) { return node.is(OpFamily::While) || node.op == ops::XlaWhile; }
bool isBranch(const Node& node) { return node.is(OpFamily::If) || node.is(OpFamily::Case); }

std::vector<CalledFunction> functionsCalledBy(const Node& node, const std::shared_ptr<const Library>& library) {
    if (node.is(OpFamily::SymbolicGradient)) {
        const FunctionRef& forward = node.attrs["f"].asFunction();
        return {{.name = concat("gradient of ", forward.name), .key = concat('\'', forward.key()), .instantiate = [=] {
                     return gradientOf(library, forward);
                 }}};
    }
    std::vector<Callee> callees = calleesOf(node);
    const auto named = [&](const char* attribute, const char* role) {
        return Callee{.function = node.attrs[attribute].asFunction(), .role = role};
    };
    if (node.op == ops::XlaWhile) {
        callees = {named("cond", "cond"), named("body", "body")};
    } else if (node.is(OpFamily::Other)) {
        callees = {named("function", "")};
    }
    std::vector<CalledFunction> called;
    for (const Callee& callee : callees) {
        const FunctionRef& function = callee.function;
        called.push_back({function.name, function.key(), callee.role, [=] { return instantiate(library, function); }});
    }
    return called;
}

Ports openFunction(Instance& instance, const std::string& key) {
    Ports ports{.targets = instance.controlResults};
    for (const NodeId arg : instance.args) {
        ports.feeds.push_back({.node = arg});
    }
    for (const NodeId result : instance.results) {
        ports.fetches.push_back({.node = result});
    }
    // Functions from before control results rely on every stateful op being run.
    for (const NodeId id : instance.graph.ids()) {
        if (instance.graph[id].def->isStateful) {
            ports.targets.push_back(id);
        }
    }
    const AttrValue owner = AttrValue::ofString(key);
    for (const NodeId stateful : ports.targets) {
        if (Node& node = instance.graph[stateful]; node.is(OpFamily::Other)) {
            node.attrs.set(kernels::stateOwnerAttr, owner);
        }
    }
    return ports;
}

std::size_t chosenBranch(const Node& node, const Tensor& selector, std::size_t count) {
    if (node.is(OpFamily::If)) {
        return kernels::isTruthy(selector) ? 0 : 1;
    }
    kernels::require(selector.rank() == 0, "the choice of branch must be a scalar, not ", selector.dims());
    kernels::require(count > 0, "there is no branch to choose");
    return std::min(static_cast<std::size_t>(selector.toInteger()), count - 1);
}

} // namespace jitscope::runtime
