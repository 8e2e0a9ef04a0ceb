#pragma once

#include <jitscope/model.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace jitscope::api {

/// Builds a graph with the names and attributes that TensorFlow's Python API would give it. A mistake throws a Usage
/// error and adds no node. Use a builder from one thread at a time.
///
/// Tensors are named as in a GraphDef: "node" is a node's first output, "node:1" its second, and "^node" a control
/// input. Each call returns the name of its node, which gets "_1", "_2", ... if it is taken. Types are named as in
/// Python: "float32".
class GraphBuilder {
    struct State;

public:
    /// A `with` block. It ends when this is destroyed, and ends those that were opened inside it.
    class [[nodiscard]] Scope {
    public:
        Scope(const Scope&) = delete;
        Scope& operator=(const Scope&) = delete;
        ~Scope();

    private:
        friend GraphBuilder;
        explicit Scope(const std::shared_ptr<State>& state);

        std::shared_ptr<State> m_state;
        std::size_t m_number;
    };

    /// Values are text, read as the type that the op declares: "true", "3", "0.5", "SAME", "int32", "[1, 2, 2, 1]".
    /// In a shape, -1 is an unknown dimension, and "?" alone an unknown rank.
    using Attributes = std::map<std::string, std::string>;
    using Predicate = std::function<bool(const std::string& node, const std::string& op)>;

    GraphBuilder();
    GraphBuilder(const GraphBuilder&) = delete;
    GraphBuilder& operator=(const GraphBuilder&) = delete;
    ~GraphBuilder();

    Scope nameScope(const std::string& name);
    Scope deviceScope(const std::string& device);
    /// tf.xla.experimental.jit_scope. A nested one belongs to the outermost, and decides for its own nodes.
    Scope jitScope(bool compileOps = true, bool separateCompiledGradients = false);
    Scope jitScopeWhere(Predicate compileOps, bool separateCompiledGradients = false);

    /// -1 is an unknown dimension.
    std::string placeholder(const std::string& name, const std::string& type, const std::vector<std::int64_t>& shape);
    /// Of float32, float64, bool or an integer type. There is a value for each element, or one for all.
    std::string constant(const std::string& name, const std::string& type, const std::vector<std::int64_t>& shape,
                         const std::vector<double>& values);
    /// Any op of TensorFlow's. Type and length attributes follow from the inputs; the name defaults to the op's.
    std::string op(const std::string& op, const std::vector<std::string>& inputs, const std::string& name = {},
                   const Attributes& attributes = {});

    /// The graph so far. Building can go on.
    [[nodiscard]] Model model() const;

private:
    std::shared_ptr<State> m_state;
};

} // namespace jitscope::api
