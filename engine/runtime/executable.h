#pragma once

#include "engine/graph/basics/error.h"
#include "engine/graph/basics/job.h"
#include "engine/graph/functions/written_graph.h"
#include "engine/graph/tensors/tensor.h"
#include "engine/kernels/kernel.h"
#include "engine/runtime/plan.h"

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace jitscope::runtime {

namespace codes {
inline constexpr Code noKernel{"no-kernel"};
inline constexpr Code opFailed{"op-failed"};
} // namespace codes

/// What has no kernel, such as "Svd" or "Conv2D for int8", and the first node that needs it.
using MissingKernels = std::map<std::string, std::string>;

/// A graph and what to run of it.
struct Program {
    std::shared_ptr<const Graph> graph;
    Ports ports;
    /// As Prepared::folded; may be null.
    std::shared_ptr<const GraphOf<FoldedId>> folded;
    /// What the origins of the nodes refer to, for the stack of a failure; may be null.
    std::shared_ptr<const WrittenGraph> written;
    /// Offered every call, if, while, case and launch node. A kernel that it gives runs in place of the functions.
    std::function<std::unique_ptr<kernels::Kernel>(const Node&)> compileCall;
    /// What those kernels would lack.
    MissingKernels missing;
};

/// An op that failed while it ran.
class OpError : public Error {
public:
    OpError(const std::string& cause, const std::string& op, std::vector<StackFrame> stack, WrittenId written);

    /// From the outside in; the last frame is the op.
    [[nodiscard]] const std::vector<StackFrame>& stack() const { return m_stack; }
    /// The node of the written graph that failed, or the call around it. Invalid without a written graph.
    [[nodiscard]] WrittenId written() const { return m_written; }
    [[nodiscard]] const std::string& cause() const { return m_cause; }
    [[nodiscard]] const std::string& op() const { return m_op; }

private:
    std::string m_cause;
    std::string m_op;
    std::vector<StackFrame> m_stack;
    WrittenId m_written;
};

/// Watches a step, on the thread that runs it.
class Observer {
public:
    virtual ~Observer() = default;

    /// Not called for dead nodes. An output may be unset or a reference. The time of a call includes its functions'.
    virtual void nodeRan(const Node& node, std::span<const Tensor> outputs, double seconds) = 0;
    /// The nodes until the matching leaveCall() are those of a function. `role` is as in Callee.
    virtual void enterCall(const Node& call, std::string_view role) = 0;
    virtual void leaveCall() = 0;
};

/// Throws one Model error that lists them all, if there are any.
void requireKernels(const MissingKernels& missing);

/// A program that is planned, with every function that it can call. Kernels and constants are made on first use and
/// kept. It runs on one thread at a time; the kernels spread their work over the cores.
class Executable {
public:
    /// Throws a Model error for a malformed graph or function. `resources` must outlive this.
    Executable(Program program, kernels::Resources& resources);
    Executable(const Executable&) = delete;
    Executable& operator=(const Executable&) = delete;
    ~Executable();

    [[nodiscard]] const Graph& graph() const;
    [[nodiscard]] const MissingKernels& missingKernels() const;
    /// The placeholders that need a value besides Ports::feeds.
    [[nodiscard]] const std::vector<NodeId>& placeholders() const;
    /// How many of the planned nodes compute something, in functions too.
    [[nodiscard]] std::size_t computeNodeCount() const;

    /// Takes values for the feeds and then for placeholders(), and returns the fetches. Throws an OpError when an op
    /// fails, and Cancelled. It can run again after either.
    std::vector<Tensor> run(std::vector<Tensor> feeds, const Job& job = {}, Observer* observer = nullptr);

private:
    struct State;
    std::unique_ptr<State> m_state;
};

} // namespace jitscope::runtime
