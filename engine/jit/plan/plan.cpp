#include "engine/jit/plan/plan.h"

#include "engine/jit/ir/simplify.h"
#include "engine/jit/plan/planner.h"
#include "engine/kernels/state/handles.h"

#include <algorithm>
#include <cmath>

namespace jitscope::jit {

Plan::Plan(std::unique_ptr<Module> module, const Linkage& linkage, const Job& job)
    : m_module(std::move(module)), m_written(linkage.written) {
    simplify(*m_module);
    PlannedSteps planned = planSteps(*m_module, linkage, job);
    m_steps = std::move(planned.steps);
    m_arena = Tensor(DataType::UInt8, {static_cast<std::int64_t>(planned.arenaBytes)});
    m_frame.addresses.resize(m_module->values.size());
    m_frame.tensors.resize(m_module->values.size());
    m_frame.bounds.resize(m_module->values.size());
    m_spares.resize(m_module->values.size());
    m_frame.scratch = m_arena.mutableBytes() + planned.scratchOffset;
    for (const auto& [id, offset] : planned.offsets) {
        m_frame.addresses[id] = m_arena.mutableBytes() + offset;
    }

    // A computed result is kept, so that its buffer can serve again once the caller has let go of it.
    m_borrowed = m_module->arguments;
    std::ranges::transform(m_module->results, std::back_inserter(m_borrowed), &Operand::value);
    std::erase_if(m_borrowed, [&](ValueId id) {
        return m_module->values[id].known || m_module->values[id].kind == Value::Kind::Computed;
    });
}

void Plan::refreshWeights(std::span<const Tensor> arguments, const StepContext& context) {
    const auto current = [&](const Module::Variable& variable) -> const Tensor& {
        const Tensor& given = arguments[variable.argument];
        return given.type() == DataType::Resource ? kernels::variableOf(given).value : given;
    };
    const auto keyOf = [&](const Module::Variable& variable) { return kernels::ContentKey(current(variable)); };
    if (m_packed && std::ranges::equal(m_module->variables, *m_packed, {}, keyOf)) {
        return;
    }
    // The first call is the one that the module was lowered for, which has derived the weights already.
    m_packed.reset();
    if (std::exchange(m_hasRun, true)) {
        for (const Module::Variable& variable : m_module->variables) {
            m_module->values[variable.value].known = current(variable);
        }
        for (const Op& derivation : m_module->derivations) {
            derive(*m_module, derivation, context);
        }
    }
    for (const ValueId id : m_module->values.ids()) {
        if (const Tensor& known = m_module->values[id].known) {
            m_frame.set(id, known);
        }
    }
    for (const Step& step : m_steps) {
        context.job.throwIfStopped();
        step.action->packWeights(m_frame);
    }
    std::ranges::transform(m_module->variables, std::back_inserter(m_packed.emplace()), keyOf);
}

/// Lets the next value be written over the present one, unless anything but the variable and this step can see that.
bool Plan::overwrites(const Update& update) {
    Tensor& own = kernels::variableOf(m_frame.tensors[update.handle]).value;
    Tensor& present = m_frame.tensors[update.present];
    if (own.bytes() != present.bytes() || own.dims() != m_module->values[update.next].dims) {
        return false;
    }
    present = {};
    const bool isFree = own.isExclusive();
    if (isFree) {
        m_frame.addresses[update.next] = own.mutableBytes();
        m_frame.tensors[update.next] = own;
    }
    present = own;
    return isFree;
}

void Plan::makeTensors(const Step& step) {
    for (const ValueId id : step.madeTensors) {
        if (const auto update = std::ranges::find(step.updates, id, &Update::next);
            update != step.updates.end() && overwrites(*update)) {
            continue;
        }
        Tensor& tensor = m_frame.tensors[id];
        if (tensor && !tensor.isExclusive()) {
            std::swap(tensor, m_spares[id]);
        }
        if (!tensor || !tensor.isExclusive()) {
            tensor = Tensor(m_module->values[id].info.type, m_module->values[id].dims);
        }
        m_frame.addresses[id] = tensor.mutableBytes();
    }
}

void Plan::run(std::vector<Tensor>& values, const StepContext& context) {
    refreshWeights(values, context);
    for (std::size_t i = 0; i < values.size(); ++i) {
        if (const ValueId id = m_module->arguments[i]; !m_module->values[id].known) {
            m_frame.set(id, std::move(values[i]));
        }
    }
    values.clear();
    std::ranges::fill(m_frame.bounds, HUGE_VAL);
    for (const Step& step : m_steps) {
        context.job.throwIfStopped();
        try {
            makeTensors(step);
            step.action->run(m_frame, context);
        } catch (const Error&) {
            rethrowAt(step);
        }
        for (const ValueId id : step.deadTensors) {
            m_frame.tensors[id] = {};
        }
    }
    for (const Operand& result : m_module->results) {
        values.push_back(m_module->read(result, m_frame.tensors[result.value]));
    }
    for (const ValueId id : m_borrowed) {
        m_frame.tensors[id] = {};
    }
}

/// Gives the exception in flight the stack of the step, in front of any that it has from a function inside.
void Plan::rethrowAt(const Step& step) const {
    SiteId id = m_module->ops[step.ops.back()].sites.front();
    const std::string& op = m_module->sites[id].node->op.name();
    std::vector<StackFrame> stack;
    WrittenId written;
    for (; id; id = m_module->sites[id].caller) {
        const Site& site = m_module->sites[id];
        written = site.function.empty() && m_written ? site.node->origin.written : WrittenId();
        if (written) {
            const std::vector<StackFrame> frames = m_written->stackOf(written);
            stack.insert(stack.begin(), frames.begin(), frames.end());
        } else {
            stack.insert(stack.begin(), {std::string(site.function), site.node->name});
        }
    }
    try {
        throw;
    } catch (const runtime::OpError& inner) {
        stack.insert(stack.end(), inner.stack().begin(), inner.stack().end());
        throw runtime::OpError(inner.cause(), inner.op(), std::move(stack), written);
    } catch (const Error& error) {
        throw runtime::OpError(error.what(), op, std::move(stack), written);
    }
}

} // namespace jitscope::jit
