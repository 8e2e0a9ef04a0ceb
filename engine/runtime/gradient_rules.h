#pragma once

#include "engine/graph/graph.h"

#include <vector>

/// The derivative of each op, as the nodes that compute it.
namespace jitscope::runtime {

/// A tensor of a graph under construction.
struct Symbol {
    Graph* graph = nullptr;
    Endpoint tensor;

    explicit operator bool() const { return graph != nullptr; }
    [[nodiscard]] DataType type() const;
    [[nodiscard]] Symbol output(int port) const { return {graph, {tensor.node, port}}; }
};
using Symbols = std::vector<Symbol>;

/// Adds a node and returns its first output. Attributes that give the types or the number of inputs are filled in.
Symbol addOp(OpType op, const Symbols& inputs, AttrMap attrs = {});

/// One node of the forward computation.
struct Differentiated {
    Node node;
    Symbols inputs;
    Symbols outputs;
    /// One for each output.
    Symbols gradients;
};

/// Gives the gradients of the first inputs. Those left out or unset have none.
using GradientRule = Symbols (*)(const Differentiated&);
/// Null for an op that has none.
GradientRule findGradientRule(OpType op);

} // namespace jitscope::runtime
