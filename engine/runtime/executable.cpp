#include "engine/runtime/executable.h"

#include "engine/graph/basics/text.h"
#include "engine/graph/functions/opened_size.h"
#include "engine/graph/ops/traits.h"
#include "engine/graph/structure/signature.h"
#include "engine/kernels/core/parallel.h"
#include "engine/kernels/registry.h"
#include "engine/prepare/prepare.h"
#include "engine/runtime/calls.h"
#include "engine/runtime/interpreter.h"
#include "engine/runtime/stack_text.h"

#include <algorithm>
#include <unordered_map>

namespace jitscope::runtime {
namespace {

std::string describeFailure(const std::string& cause, const std::string& op, const std::vector<StackFrame>& stack) {
    std::string text = concat("node '", stack.back().node, "' (", op, ") failed: ", cause);
    if (stack.size() == 1 && stack[0].function.empty()) {
        return text;
    }
    return concat(text, " (stack: ", describeStack(stack), ")");
}

std::string_view whyThereIsNoKernel(const std::string& op) {
    if (op == "XlaCallModule") {
        return "; it holds a StableHLO program, as jax2tf writes them, and only XLA can run that";
    }
    return traits::reachesOutside.matches(op) ? "; a model may not reach outside itself" : "";
}

/// Gradients, launches and very deep calls are closed in the written graph, so its limit does not see them double at
/// every level. A recursive call counts as one node, since only running it tells how often it recurs.
void checkCalledNodes(const Routine& entry) {
    struct Visit {
        const Routine* routine;
        bool isLeaving;
    };
    const auto forEachCallee = [](const Routine& routine, const auto& use) {
        for (const Routine::Kept& kept : routine.kept) {
            std::ranges::for_each(kept.callees, use, &Routine::Callee::routine);
        }
    };
    std::unordered_map<const Routine*, std::size_t> nodeCounts;
    for (std::vector<Visit> pending{{&entry, false}}; !pending.empty();) {
        const Visit visit = pending.back();
        pending.pop_back();
        if (visit.isLeaving) {
            std::size_t count = visit.routine == &entry ? 0 : visit.routine->kept.size();
            forEachCallee(*visit.routine, [&](const Routine* callee) { count += nodeCounts[callee]; });
            checkOpenedNodeCount(count);
            nodeCounts[visit.routine] = count;
        } else if (nodeCounts.emplace(visit.routine, 0).second) {
            pending.push_back({visit.routine, true});
            forEachCallee(*visit.routine, [&](const Routine* callee) { pending.push_back({callee, false}); });
        }
    }
}

} // namespace

OpError::OpError(const std::string& cause, const std::string& op, std::vector<StackFrame> stack, WrittenId written)
    : Error(Kind::Model, describeFailure(cause, op, stack), codes::opFailed), m_cause(cause), m_op(op),
      m_stack(std::move(stack)), m_written(written) {}

void requireKernels(const MissingKernels& missing) {
    constexpr std::size_t maxListed = 100;
    std::vector<std::string> entries;
    for (const auto& [what, node] : missing) {
        if (entries.size() == maxListed) {
            entries.emplace_back("...");
            break;
        }
        entries.push_back(concat(what, " (node '", node, "'", whyThereIsNoKernel(what), ")"));
    }
    if (!entries.empty()) {
        throw Error(Error::Kind::Model,
                    concat("no kernel for ", counted(missing.size(), "op"), ": ", join(entries, ", ")),
                    codes::noKernel);
    }
}

struct Executable::State {
    Program program;
    kernels::Resources& resources;
    /// The program's own graph comes first.
    std::vector<std::unique_ptr<Routine>> routines;
    std::unordered_map<std::string, Routine*> functions;
    FoldedConstants folded;
    MissingKernels missing;
    std::size_t computeNodeCount = 0;

    void planAll() {
        missing = program.missing;
        routines.push_back(std::make_unique<Routine>(Routine{.graph = program.graph, .ports = program.ports}));
        std::vector<FoldedId> foldedValues;
        for (std::size_t next = 0; next < routines.size(); ++next) {
            plan(*routines[next], foldedValues);
        }
        checkCalledNodes(*routines.front());
        folded = FoldedConstants(program.folded, foldedValues);
        for (const FoldedId id : folded.needed()) {
            checkKernel((*program.folded)[id]);
        }
    }

    void plan(Routine& routine, std::vector<FoldedId>& foldedValues) {
        routine.plan = makePlan(*routine.graph, routine.ports);
        for (Instruction& instruction : routine.plan.instructions) {
            Routine::Kept& kept = routine.kept.emplace_back();
            if (!instruction.node) {
                continue;
            }
            const Node& node = (*routine.graph)[instruction.node];
            if (instruction.kind == Instruction::Kind::Call) {
                kept.kernel = program.compileCall ? program.compileCall(node) : nullptr;
                if (kept.kernel) {
                    instruction.kind = Instruction::Kind::Kernel;
                } else {
                    kept.callees = link(node);
                }
            } else if (instruction.kind == Instruction::Kind::Kernel) {
                checkKernel(node);
                computeNodeCount += isComputeOp(node) ? 1 : 0;
            } else if (const AttrValue& value = node.attrs[foldedAttr]) {
                foldedValues.emplace_back(value.asInt());
            }
        }
    }

    void checkKernel(const Node& node) {
        if (std::string what = kernels::Registry::builtin().whatIsMissing(node); !what.empty()) {
            missing.emplace(std::move(what), node.name);
        }
    }

    std::vector<Routine::Callee> link(const Node& node) {
        std::vector<Routine::Callee> linked;
        for (const CalledFunction& called : functionsCalledBy(node, program.graph->sharedLibrary())) {
            linked.push_back({.routine = routineFor(called), .role = called.role});
        }
        return linked;
    }

    Routine* routineFor(const CalledFunction& called) {
        Routine*& routine = functions[called.key];
        if (routine == nullptr) {
            checkInstanceCount(routines.size(), *program.graph->sharedLibrary());
            Instance instance = called.instantiate();
            Ports ports = openFunction(instance, called.key);
            routines.push_back(
                std::make_unique<Routine>(Routine{.function = called.name,
                                                  .graph = std::make_shared<const Graph>(std::move(instance.graph)),
                                                  .ports = std::move(ports)}));
            routine = routines.back().get();
        }
        return routine;
    }
};

Executable::Executable(Program program, kernels::Resources& resources)
    : m_state(std::make_unique<State>(State{.program = std::move(program), .resources = resources})) {
    m_state->planAll();
}

Executable::~Executable() = default;

const Graph& Executable::graph() const { return *m_state->program.graph; }
const MissingKernels& Executable::missingKernels() const { return m_state->missing; }
const std::vector<NodeId>& Executable::placeholders() const { return m_state->routines[0]->plan.placeholders; }
std::size_t Executable::computeNodeCount() const { return m_state->computeNodeCount; }

std::vector<Tensor> Executable::run(std::vector<Tensor> feeds, const Job& job, Observer* observer) {
    requireKernels(m_state->missing);
    const kernels::CancellationScope cancellation(job);
    const kernels::FlushSubnormalsScope flushSubnormals;
    return interpret(*m_state->routines[0], std::move(feeds),
                     {.resources = m_state->resources,
                      .folded = m_state->folded,
                      .written = m_state->program.written.get(),
                      .job = job,
                      .observer = observer});
}

} // namespace jitscope::runtime
