#pragma once

#include "engine/graph/functions/instantiate.h"
#include "engine/graph/tensors/tensor.h"
#include "engine/runtime/plan.h"

#include <functional>

/// What running a call means, op by op and compiled alike.
namespace jitscope::runtime {

/// Also XlaWhile, which TensorFlow's passes do not take for a loop.
bool isLoop(const Node& node);
bool isBranch(const Node& node);

struct CalledFunction {
    std::string name;
    /// Equal for the same instance.
    std::string key;
    /// As in Callee.
    std::string role;
    std::function<Instance()> instantiate;
};

/// Of a node that a plan runs as a call.
std::vector<CalledFunction> functionsCalledBy(const Node& node, const std::shared_ptr<const Library>& library);

/// The ports of a function: its arguments and results, and every stateful node as a target. Marks those nodes as
/// belonging to `key`, which must identify the instance.
Ports openFunction(Instance& instance, const std::string& key);

/// Which of `count` branches an if, case or switch node takes. An index out of range chooses the last.
std::size_t chosenBranch(const Node& node, const Tensor& selector, std::size_t count);

} // namespace jitscope::runtime
