#pragma once

#include "engine/graph/ops/op_def.h"

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace jitscope {

/// A node as files store it, with inputs by name: "node:1" and "^node" in a graph, "node:output:1" in a function.
struct NodeDef {
    std::string name;
    OpType op;
    std::string device;
    std::vector<std::string> inputs;
    AttrMap attrs;
};

/// A function as stored. Its edges can be resolved only once its attributes are known; see instantiate().
struct Function {
    /// Of the family FunctionCall.
    OpDef signature;
    std::vector<NodeDef> nodes;
    /// Output name to the tensor returned.
    std::map<std::string, std::string> results;
    /// Control output name to the node that must run.
    std::map<std::string, std::string> controlResults;
    AttrMap attrs;
    /// By the position of the input in the signature.
    std::map<int, AttrMap> argAttrs;
};

/// What the op of a node can name besides TensorFlow's own ops. Copies share their functions.
class Library {
public:
    using Functions = std::map<std::string, std::shared_ptr<const Function>, std::less<>>;

    /// Keeps the first of two functions with one name.
    void addFunction(Function function);
    void addGradient(std::string function, std::string gradient);
    void addCustomOp(OpDef op);

    [[nodiscard]] const Functions& functions() const { return m_functions; }
    [[nodiscard]] const Function* findFunction(std::string_view name) const;
    /// The name of the gradient registered for a function, or an empty one.
    [[nodiscard]] std::string_view gradientOf(std::string_view function) const;
    /// A function's signature, a built-in op, a custom op or OpDef::unknown(). Valid while any copy of this lives.
    [[nodiscard]] const OpDef& findOp(std::string_view name) const;
    [[nodiscard]] const OpDef& findOp(OpType op) const;

private:
    Functions m_functions;
    bool m_hidesBuiltinOp = false;
    std::map<std::string, std::string, std::less<>> m_gradients;
    std::map<std::string, std::shared_ptr<const OpDef>, std::less<>> m_customOps;
};

} // namespace jitscope
