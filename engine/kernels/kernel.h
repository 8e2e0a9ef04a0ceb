#pragma once

#include "engine/graph/basics/job.h"
#include "engine/graph/graph.h"
#include "engine/graph/tensors/tensor.h"
#include "engine/kernels/core/checks.h"
#include "engine/kernels/resources.h"

#include <span>
#include <string_view>

namespace jitscope::kernels {

/// One call of a kernel. The executor moves each value into `inputs` when this node is its last reader, and that is
/// what lets a kernel reuse the buffer. It passes references only to the inputs that the op declares as such.
struct Context {
    const Node& node;
    std::span<Tensor> inputs;
    /// One for each output of the node, with no value at first.
    std::span<Tensor> outputs;
    Resources& resources;
    const Job& job;

    [[nodiscard]] int inputCount() const { return static_cast<int>(inputs.size()); }
    [[nodiscard]] int outputCount() const { return static_cast<int>(outputs.size()); }
    [[nodiscard]] const Tensor& input(int index) const;
    /// The same, after a check of its rank.
    [[nodiscard]] const Tensor& input(int index, int rank) const;
    /// Moves the input out, so that a function which takes it by value can write its result there.
    [[nodiscard]] Tensor take(int index) const;
    /// The variable behind a reference input.
    [[nodiscard]] TensorCell& reference(int index) const { return input(index).cell(); }
    [[nodiscard]] const AttrValue& attr(std::string_view name) const { return node.attr(name); }

    void setOutput(int index, Tensor value) const;
    /// Allocates an output, which the kernel must then fill.
    Tensor& allocate(int index, DataType type, const Dims& dims) const;
};

/// Computes one node. It is made once, so it can keep parsed attributes, oneDNN primitives and packed weights. One
/// object must not be called from two threads at once. It reports a bad model by throwing an Error, to which the
/// executor adds the node and its stack.
class Kernel {
public:
    Kernel() = default;
    Kernel(const Kernel&) = delete;
    Kernel& operator=(const Kernel&) = delete;
    virtual ~Kernel() = default;

    virtual void compute(Context& context) = 0;
};

} // namespace jitscope::kernels
