#pragma once

#include "engine/graph/graph.h"

#include <memory>
#include <string>
#include <vector>

namespace jitscope {

namespace codes {
inline constexpr Code cannotInstantiate{"cannot-instantiate"};
} // namespace codes

/// A function's body with its attributes filled in: an _Arg per argument, the stored nodes in their order, then a
/// _Retval per result.
struct Instance {
    Graph graph;
    std::vector<NodeId> args;
    std::vector<NodeId> results;
    std::vector<NodeId> controlResults;
};

/// Throws a Model error with the code cannot-instantiate when the function is missing or malformed.
Instance instantiate(const std::shared_ptr<const Library>& library, const FunctionRef& reference);

/// A function that a node runs.
struct Callee {
    FunctionRef function;
    /// The attribute that names it; empty when the node's op does.
    std::string attribute;
    /// Its part in node names: "then", "else", "cond", "body", "branch0", ...; empty for a plain call.
    std::string role;
    /// The input of the node that becomes the first argument.
    int firstInput = 0;
};

/// The functions of a call, if, while or case node, in TensorFlow's order. Empty for other nodes, SymbolicGradient
/// among them. A missing attribute gives a callee with an empty name.
std::vector<Callee> calleesOf(const Node& node);

} // namespace jitscope
