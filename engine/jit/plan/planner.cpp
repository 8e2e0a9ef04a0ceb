#include "engine/jit/plan/planner.h"

#include "engine/graph/basics/text.h"
#include "engine/jit/ir/ordering.h"
#include "engine/jit/plan/arena.h"
#include "engine/kernels/gemm/convolution.h"

#include <algorithm>
#include <unordered_set>

namespace jitscope::jit {
namespace {

using kernels::onednn::ImageLayout;
using kernels::onednn::PlannedWindow;

bool worksOnTensors(const Op& op) { return op.opcode >= Opcode::Kernel; }

class Planner {
public:
    Planner(const Module& module, const Linkage& linkage, const Job& job)
        : m_module(module), m_linkage(linkage), m_job(job), m_stages(shortenLifetimes(module, fuse(module))),
          m_facts(module.values.size()) {}

    PlannedSteps run() {
        findUses();
        std::vector<std::vector<CompiledLoop>> loops = compileAllLoops();
        std::size_t scratchBytes = 0;
        for (std::size_t place = 0; place < m_stages.size(); ++place) {
            Plan::Step& step = m_result.steps.emplace_back(Plan::Step{.ops = m_stages[place].ops});
            step.report = reportOf(step, loops[place]);
            const Op& op = m_module.ops[step.ops.back()];
            if (!loops[place].empty()) {
                step.action = makeLoopAction(m_module, std::move(loops[place]));
                reuseInputs(step, place);
            } else if (worksOnTensors(op)) {
                step.action = makeTensorAction(m_module, op, tensorUseOf(op, place), m_linkage);
            } else if (op.opcode == Opcode::FilterGradient) {
                step.action = makeFilterGradientAction(op);
            } else if (isPackedConvolution(op)) {
                step.action = makePackedConvolutionAction(m_module, op, m_packedWeights);
                addInPlace(op, place);
            } else {
                step.action = op.windowed ? planWindow(op, place) : makeProductAction(op);
            }
            scratchBytes = std::max(scratchBytes, step.action->scratchBytes());
            placeValues(step, place);
        }
        m_result.scratchOffset = m_arena.size();
        m_result.arenaBytes = m_arena.size() + scratchBytes;
        return std::move(m_result);
    }

private:
    struct Facts {
        /// The last stage that reads or writes it.
        std::size_t lastUse = 0;
        bool isResult = false;
        /// A kernel or the caller gets it, so it cannot live in the arena.
        bool isHandedOut = false;
        bool isReadDirectly = false;
        /// Something besides convolutions and pools reads it.
        bool needsPlainLayout = false;
        /// The variable that it was read from.
        ValueId handle;
        ImageLayout layout;
        std::optional<std::size_t> offset;
    };

    /// Those that the stage reads from memory or writes there, some perhaps twice.
    [[nodiscard]] std::vector<ValueId> valuesOf(const Stage& stage) const {
        std::vector<ValueId> values;
        for (const FusedLoop& loop : stage.loops) {
            std::ranges::transform(loop.accesses, std::back_inserter(values), &FusedLoop::Access::value);
        }
        if (stage.loops.empty()) {
            const Op& op = m_module.ops[stage.ops[0]];
            values = op.outputs;
            std::ranges::transform(op.inputs, std::back_inserter(values), &Operand::value);
        }
        return values;
    }

    void findUses() {
        for (std::size_t place = 0; place < m_stages.size(); ++place) {
            for (const ValueId id : valuesOf(m_stages[place])) {
                m_facts[id].lastUse = place;
            }
        }
        const auto noteRead = [&](const Operand& operand, bool asTensor, bool asImages) {
            Facts& facts = m_facts[operand.value];
            const bool isReshaped = operand.dims != m_module.values[operand.value].dims;
            facts.isHandedOut = facts.isHandedOut || asTensor;
            facts.isReadDirectly = facts.isReadDirectly || !asTensor || isReshaped;
            facts.needsPlainLayout = facts.needsPlainLayout || !asImages || isReshaped;
        };
        for (const Op& op : m_module.ops) {
            if (op.opcode == Opcode::Kernel && op.node->op == ops::ReadVariableOp) {
                m_facts[op.outputs[0]].handle = op.inputs[0].value;
            }
            for (const Operand& input : op.inputs) {
                const bool isResidual = &input != op.inputs.data();
                noteRead(input, worksOnTensors(op),
                         op.windowed && op.opcode != Opcode::FilterGradient && !op.windowed->isProduct &&
                             !isPackedConvolution(op) && (!isResidual || input.dims == resultDimsOf(op)));
            }
        }
        for (const Operand& result : m_module.results) {
            noteRead(result, true, false);
            m_facts[result.value].isResult = true;
        }
    }

    static bool isPackedConvolution(const Op& op) {
        return op.opcode == Opcode::Convolution &&
               kernels::gemm::Convolution::supports(op.windowed->window, op.inputs[1].dims);
    }

    static Dims resultDimsOf(const Op& op) {
        const geometry::Window& window = op.windowed->window;
        return window.outputDims(op.opcode == Opcode::Pool ? window.channels() : op.inputs[1].dims.back());
    }

    /// Many at once, since much of LLVM's time is spent for each module, but not all, since LLVM cannot be stopped.
    [[nodiscard]] std::vector<std::vector<CompiledLoop>> compileAllLoops() const {
        constexpr std::size_t batchBytes = std::size_t{1} << 20U;
        std::vector<std::vector<CompiledLoop>> loops(m_stages.size());
        std::vector<CompiledLoop*> batch;
        std::vector<std::string> bodies;
        std::size_t bytes = 0;
        const auto compileBatch = [&] {
            m_job.throwIfStopped();
            const std::vector<NativeLoop> natives = compileLoops(std::exchange(bodies, {}));
            for (std::size_t i = 0; i < natives.size(); ++i) {
                batch[i]->native = natives[i];
            }
            batch.clear();
            bytes = 0;
        };
        for (std::size_t place = 0; place < m_stages.size(); ++place) {
            loops[place].reserve(m_stages[place].loops.size());
            for (const FusedLoop& loop : m_stages[place].loops) {
                batch.push_back(&loops[place].emplace_back(CompiledLoop{loop, emitLoop(loop)}));
                bytes += bodies.emplace_back(batch.back()->code.body).size();
                if (bytes >= batchBytes) {
                    compileBatch();
                }
            }
        }
        compileBatch();
        return loops;
    }

    [[nodiscard]] KernelReport reportOf(const Plan::Step& step, std::span<const CompiledLoop> loops) const {
        const Op& last = m_module.ops[step.ops.back()];
        KernelReport report{.title = describe(last)};
        if (!loops.empty() && last.opcode != Opcode::Assemble) {
            report.title = concat("fused loop of ", counted(step.ops.size(), "operation"), " over ",
                                  loops[0].loop.space.toString());
        }
        for (const std::size_t place : step.ops) {
            for (const SiteId site : m_module.ops[place].sites) {
                const std::string& name = m_module.sites[site].node->name;
                if (report.nodeNames.empty() || report.nodeNames.back() != name) {
                    report.nodeNames.push_back(name);
                }
            }
        }
        for (const CompiledLoop& loop : loops) {
            report.llvmIr += functionText("loop", loop.code.body);
        }
        return report;
    }

    [[nodiscard]] bool diesAt(ValueId id, std::size_t place) const {
        return m_facts[id].lastUse == place && !m_facts[id].isResult && !m_module.values[id].known;
    }

    [[nodiscard]] TensorUse tensorUseOf(const Op& op, std::size_t place) const {
        TensorUse use;
        use.isHandedOver.resize(op.inputs.size());
        std::unordered_set<ValueId> readLater;
        for (std::size_t i = op.inputs.size(); i-- > 0;) {
            use.isHandedOver[i] = diesAt(op.inputs[i].value, place) && readLater.insert(op.inputs[i].value).second;
        }
        for (const ValueId output : op.outputs) {
            const Value& value = m_module.values[output];
            use.isReliedOn.push_back(m_facts[output].isReadDirectly || (value.isFixed && value.isAssumed));
        }
        return use;
    }

    std::unique_ptr<Action> planWindow(const Op& op, std::size_t place) {
        const WindowOp& windowed = *op.windowed;
        const bool hasResidual = op.inputs.size() > 2;
        Facts& result = m_facts[op.outputs[0]];
        const bool isReshaped = m_module.values[op.outputs[0]].dims != resultDimsOf(op);
        PlannedWindow primitive(
            {.window = windowed.window,
             .filter = op.opcode == Opcode::Pool ? Dims() : op.inputs[1].dims,
             .pooling = windowed.pooling,
             .input = m_facts[op.inputs[0].value].layout,
             .residual = hasResidual ? std::optional(m_facts[op.inputs[2].value].layout) : std::nullopt,
             .isRectified = windowed.epilogue.isRectified,
             .ceiling = windowed.epilogue.ceiling,
             .needsPlainResult = result.needsPlainLayout || isReshaped,
             .isProduct = windowed.isProduct});
        result.layout = primitive.resultLayout();
        addInPlace(op, place);
        return makeWindowAction(m_module, op, std::move(primitive));
    }

    /// Forms the sum where the residual already lies, if nothing needs that afterwards.
    void addInPlace(const Op& op, std::size_t place) {
        Facts& result = m_facts[op.outputs[0]];
        const ValueId residual = op.inputs.back().value;
        if (op.inputs.size() > 2 && diesAt(residual, place) && !result.isHandedOut && residual != op.inputs[0].value &&
            m_facts[residual].layout == result.layout) {
            result.offset = std::exchange(m_facts[residual].offset, std::nullopt);
        }
    }

    /// Whether the loop is the last to read the value, and reads each element just where it makes this store.
    [[nodiscard]] bool mayOverwrite(const FusedLoop& loop, const FusedLoop::Access& store, ValueId id,
                                    std::size_t place) const {
        const Value& old = m_module.values[id];
        const Value& next = m_module.values[store.value];
        return diesAt(id, place) && old.info.type == next.info.type && old.dims.count() == next.dims.count() &&
               std::ranges::all_of(loop.accesses, [&](const FusedLoop::Access& access) {
                   return access.value != id || (access.offset == store.offset && access.strides == store.strides);
               });
    }

    /// Whether nothing but other stores runs between this stage and the store of the value in that variable.
    [[nodiscard]] bool isStoredNext(ValueId value, ValueId handle, std::size_t place) const {
        while (++place < m_stages.size()) {
            const Op& op = m_module.ops[m_stages[place].ops[0]];
            if (!op.isDeferredStore || op.inputs[0].value == handle) {
                return op.isDeferredStore && op.inputs[1].value == value;
            }
        }
        return false;
    }

    /// A loop without reductions loads all that it needs of an element before it stores any, so it can work in place.
    void reuseInputs(Plan::Step& step, std::size_t place) {
        const FusedLoop& loop = m_stages[place].loops[0];
        if (m_module.ops[step.ops.back()].opcode == Opcode::Assemble || std::ranges::max(loop.isReduced) != 0) {
            return;
        }
        for (const FusedLoop::Store& each : loop.stores) {
            const FusedLoop::Access& store = loop.accesses[each.access];
            Facts& result = m_facts[store.value];
            for (const FusedLoop::Term& term : loop.terms) {
                const ValueId id = term.access ? loop.accesses[term.access].value : ValueId();
                if (!id || !mayOverwrite(loop, store, id, place)) {
                    continue;
                }
                if (!result.isHandedOut && !result.offset) {
                    result.offset = std::exchange(m_facts[id].offset, std::nullopt);
                } else if (m_facts[id].handle && isStoredNext(store.value, m_facts[id].handle, place)) {
                    step.updates.push_back({m_facts[id].handle, id, store.value});
                }
            }
        }
    }

    void placeValues(Plan::Step& step, std::size_t place) {
        const std::vector<ValueId> values = valuesOf(m_stages[place]);
        for (const std::size_t op : step.ops) {
            for (const ValueId id : m_module.ops[op].outputs) {
                const Value& value = m_module.values[id];
                Facts& facts = m_facts[id];
                if (value.kind != Value::Kind::Computed || std::ranges::find(values, id) == values.end()) {
                    continue;
                }
                if (facts.isHandedOut) {
                    step.madeTensors.push_back(id);
                    continue;
                }
                const std::size_t plainBytes = static_cast<std::size_t>(value.dims.count()) * byteSize(value.info.type);
                facts.offset =
                    facts.offset ? *facts.offset : m_arena.allocate(std::max(plainBytes, facts.layout.bytes()));
                m_result.offsets.emplace_back(id, *facts.offset);
            }
        }
        for (const ValueId id : values) {
            if (!diesAt(id, place)) {
                continue;
            }
            if (const std::optional<std::size_t> offset = std::exchange(m_facts[id].offset, std::nullopt)) {
                m_arena.release(*offset);
            } else if (m_facts[id].isHandedOut || m_module.values[id].kind != Value::Kind::Computed) {
                step.deadTensors.push_back(id);
            }
        }
    }

    const Module& m_module;
    const Linkage& m_linkage;
    const Job& m_job;
    std::vector<Stage> m_stages;
    IdVector<ValueId, Facts> m_facts;
    ArenaPlanner m_arena;
    PackedWeights m_packedWeights;
    PlannedSteps m_result;
};

} // namespace

PlannedSteps planSteps(const Module& module, const Linkage& linkage, const Job& job) {
    return Planner(module, linkage, job).run();
}

} // namespace jitscope::jit
