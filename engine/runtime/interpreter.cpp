#include "engine/runtime/interpreter.h"

#include "engine/graph/basics/stopwatch.h"
#include "engine/graph/basics/text.h"
#include "engine/kernels/registry.h"
#include "engine/kernels/state/handles.h"
#include "engine/prepare/prepare.h"
#include "engine/runtime/calls.h"

#include <algorithm>

namespace jitscope::runtime {
namespace {

using Kind = Instruction::Kind;
using Activation = Routine::Activation;
using kernels::require;

/// Each call takes some of the thread's own stack.
constexpr int maxCallDepth = 1000;

/// A failure on its way out through the calls, each of which adds a frame.
struct Unwinding : std::exception {
    std::string cause;
    std::string op;
    std::vector<StackFrame> innermostFirst;
    WrittenId written;
};

void readIfReference(Tensor& value) {
    if (value.isReference()) {
        value = Tensor(kernels::initializedValue(value.cell()));
    }
}

class Interpreter {
public:
    explicit Interpreter(const StepContext& context) : m_context(context) {}

    /// Replaces the feeds in `values` by the fetches.
    void run(Routine& routine, std::vector<Tensor>& values) {
        const Plan& plan = routine.plan;
        checkFeedCount(routine, values.size());
        // A failure drops the activation, and with it the values that were left in its slots.
        std::unique_ptr<Activation> activation = std::move(routine.spare);
        if (!activation) {
            activation = std::make_unique<Activation>();
            activation->slots.resize(plan.slotCount);
            activation->isAlive.resize(routine.graph->size());
        }
        for (std::size_t i = 0; i < values.size(); ++i) {
            if (plan.feeds[i]) {
                reportFeed(routine, i, values[i]);
                activation->slots[plan.feeds[i]] = std::move(values[i]);
            }
        }
        values.clear();
        runInstructions(routine, *activation);
        for (std::size_t i = 0; i < plan.fetches.size(); ++i) {
            Tensor& value = values.emplace_back(activation->slots[plan.fetches[i]]);
            require(bool(value), "'", (*routine.graph)[routine.ports.fetches[i].node].name,
                    "' has no value, because it is in a branch that was not taken");
            readIfReference(value);
        }
        for (const SlotId slot : plan.fetches) {
            activation->slots[slot] = {};
        }
        routine.spare = std::move(activation);
    }

private:
    static void checkFeedCount(const Routine& routine, std::size_t given) {
        const std::size_t declared = routine.ports.feeds.size();
        if (given >= declared && given < routine.plan.feeds.size()) {
            kernels::fail("the placeholder '", (*routine.graph)[routine.plan.placeholders[given - declared]].name,
                          "' needs a value");
        }
        require(given == routine.plan.feeds.size(), "'", routine.function, "' takes ", declared,
                " arguments and was given ", given);
    }

    void reportFeed(const Routine& routine, std::size_t position, const Tensor& value) const {
        if (m_context.observer != nullptr) {
            const std::vector<Endpoint>& feeds = routine.ports.feeds;
            const NodeId id =
                position < feeds.size() ? feeds[position].node : routine.plan.placeholders[position - feeds.size()];
            m_context.observer->nodeRan((*routine.graph)[id], {&value, 1}, 0);
        }
    }

    void runInstructions(Routine& routine, Activation& activation) {
        const std::vector<Instruction>& instructions = routine.plan.instructions;
        std::size_t at = 0;
        try {
            while (at < instructions.size()) {
                const Instruction& instruction = instructions[at];
                if (instruction.node) {
                    runNode(*routine.graph, instruction, routine.kept[at], activation);
                    ++at;
                } else if (const Loop& loop = routine.plan.loops[instruction.loop]; instruction.kind == Kind::LoopEnd) {
                    at = startNextIteration(loop, activation) ? loop.firstInstruction : at + 1;
                } else {
                    beginLoop(loop, activation);
                    ++at;
                }
            }
        } catch (const Cancelled&) {
            throw;
        } catch (Unwinding& failure) {
            addFrames(failure, routine, instructions[at].node);
            throw;
        } catch (const OpError& error) {
            // Compiled code knows the stack inside itself, and all of it if it stands for nodes of the entry.
            Unwinding failure;
            failure.cause = error.cause();
            failure.op = error.op();
            failure.innermostFirst.assign(error.stack().rbegin(), error.stack().rend());
            failure.written = error.written();
            if (!failure.written) {
                addFrames(failure, routine, instructions[at].node);
            }
            throw std::move(failure);
        } catch (const std::exception& error) {
            Unwinding failure;
            const bool isMemory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr ||
                                  dynamic_cast<const std::length_error*>(&error) != nullptr;
            failure.cause = isMemory ? "out of memory" : error.what();
            failure.op = (*routine.graph)[instructions[at].node].op.name();
            addFrames(failure, routine, instructions[at].node);
            throw std::move(failure);
        }
    }

    void addFrames(Unwinding& failure, const Routine& routine, NodeId id) const {
        const Node& node = (*routine.graph)[id];
        if (routine.function.empty() && m_context.written != nullptr && node.origin.written) {
            const std::vector<StackFrame> stack = m_context.written->stackOf(node.origin.written);
            failure.innermostFirst.insert(failure.innermostFirst.end(), stack.rbegin(), stack.rend());
            failure.written = node.origin.written;
        } else {
            failure.innermostFirst.push_back({.function = routine.function, .node = node.name});
        }
    }

    static void beginLoop(const Loop& loop, Activation& activation) {
        for (const NodeId exit : loop.exits) {
            activation.isAlive[exit] = 0;
        }
    }

    /// False when the loop is over.
    bool startNextIteration(const Loop& loop, Activation& activation) const {
        m_context.job.throwIfStopped();
        bool continues = false;
        for (const Loop::Carried& carried : loop.carried) {
            Tensor& next = activation.slots[carried.next];
            continues |= bool(next);
            activation.slots[carried.current] = std::exchange(next, {});
        }
        for (const NodeId entry : loop.entries) {
            activation.isAlive[entry] = 0;
        }
        if (!continues) {
            for (const SlotId invariant : loop.invariants) {
                activation.slots[invariant] = {};
            }
        }
        return continues;
    }

    static bool isAlive(const Instruction& instruction, const Activation& activation) {
        const auto hasValue = [&](Operand input) { return bool(activation.slots[input.slot]); };
        if (instruction.kind == Kind::Merge) {
            return std::ranges::any_of(instruction.inputs, hasValue);
        }
        return instruction.kind == Kind::Trigger ||
               (std::ranges::all_of(instruction.inputs, hasValue) &&
                std::ranges::all_of(instruction.conditions, [&](NodeId id) { return activation.isAlive[id] != 0; }));
    }

    void runNode(const Graph& graph, const Instruction& instruction, Routine::Kept& kept, Activation& activation) {
        if (!isAlive(instruction, activation)) {
            for (const Operand input : instruction.inputs) {
                if (input.isLastRead) {
                    activation.slots[input.slot] = {};
                }
            }
            // An Exit is dead in all iterations but one, and what follows the loop needs to know of that one.
            if (instruction.kind != Kind::Exit) {
                activation.isAlive[instruction.node] = 0;
            }
            return;
        }
        activation.isAlive[instruction.node] = 1;

        std::vector<Tensor>& inputs = activation.inputs;
        std::vector<Tensor>& outputs = activation.outputs;
        for (const Operand input : instruction.inputs) {
            Tensor& slot = activation.slots[input.slot];
            Tensor& value = input.isLastRead ? inputs.emplace_back(std::exchange(slot, {})) : inputs.emplace_back(slot);
            if (!input.keepsReference) {
                readIfReference(value);
            }
        }
        if (m_context.observer == nullptr) {
            compute(graph, instruction, kept, inputs, outputs);
        } else {
            const Stopwatch stopwatch;
            compute(graph, instruction, kept, inputs, outputs);
            m_context.observer->nodeRan(graph[instruction.node], outputs, stopwatch.seconds());
        }
        require(outputs.size() == instruction.outputs.size(), "it gave ", outputs.size(), " results instead of ",
                instruction.outputs.size());
        for (std::size_t i = 0; i < outputs.size(); ++i) {
            if (const SlotId slot = instruction.outputs[i]) {
                require(outputs[i] || instruction.kind == Kind::Switch, "it gave no value for output ", i);
                activation.slots[slot] = std::move(outputs[i]);
            }
        }
        inputs.clear();
        outputs.clear();
    }

    void compute(const Graph& graph, const Instruction& instruction, Routine::Kept& kept, std::vector<Tensor>& inputs,
                 std::vector<Tensor>& outputs) {
        const Node& node = graph[instruction.node];
        switch (instruction.kind) {
        case Kind::Kernel: {
            m_context.job.throwIfStopped();
            if (!kept.kernel) {
                kept.kernel = kernels::Registry::builtin().create(node, graph.sharedLibrary());
            }
            outputs.resize(instruction.outputs.size());
            kernels::Context context{node, inputs, outputs, m_context.resources, m_context.job};
            kept.kernel->compute(context);
            break;
        }
        case Kind::Constant:
            if (!kept.constant) {
                kept.constant = std::make_unique<const Tensor>(
                    m_context.folded.constantOf(node, m_context.resources, m_context.job));
            }
            outputs.push_back(*kept.constant);
            break;
        case Kind::Call:
            runCall(node, kept.callees, inputs);
            outputs.swap(inputs);
            break;
        case Kind::Switch:
            outputs.resize(instruction.outputs.size());
            outputs[chosenBranch(node, inputs[1], outputs.size())] = std::move(inputs[0]);
            break;
        case Kind::Merge: {
            const auto live = std::ranges::find_if(inputs, [](const Tensor& input) { return bool(input); });
            outputs.push_back(std::move(*live));
            outputs.push_back(instruction.outputs[1] ? Tensor::scalar(std::int32_t(live - inputs.begin())) : Tensor());
            break;
        }
        default:
            outputs.swap(inputs);
        }
    }

    /// Replaces the inputs in `values` by the outputs.
    void runCall(const Node& node, const std::vector<Routine::Callee>& callees, std::vector<Tensor>& values) {
        if (isLoop(node)) {
            std::vector<Tensor> condition;
            while (true) {
                condition = values;
                call(node, callees[0], condition);
                require(condition.size() == 1, "the loop's condition must give one result");
                if (!kernels::isTruthy(condition[0])) {
                    return;
                }
                call(node, callees[1], values);
            }
        }
        std::size_t branch = 0;
        if (isBranch(node)) {
            branch = chosenBranch(node, values[0], callees.size());
            values.erase(values.begin());
        }
        call(node, callees[branch], values);
    }

    void call(const Node& node, const Routine::Callee& callee, std::vector<Tensor>& values) {
        m_context.job.throwIfStopped();
        require(++m_depth <= maxCallDepth, "calls are nested more than ", maxCallDepth, " deep");
        if (m_context.observer != nullptr) {
            m_context.observer->enterCall(node, callee.role);
        }
        run(*callee.routine, values);
        if (m_context.observer != nullptr) {
            m_context.observer->leaveCall();
        }
        --m_depth;
    }

    const StepContext& m_context;
    int m_depth = 0;
};

} // namespace

std::vector<Tensor> interpret(Routine& routine, std::vector<Tensor> feeds, const StepContext& context) {
    try {
        Interpreter(context).run(routine, feeds);
    } catch (const Unwinding& failure) {
        throw OpError(failure.cause, failure.op, {failure.innermostFirst.rbegin(), failure.innermostFirst.rend()},
                      failure.written);
    }
    return feeds;
}

} // namespace jitscope::runtime
