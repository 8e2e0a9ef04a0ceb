#include "engine/jit/plan/action.h"
#include "engine/kernels/registry.h"
#include "engine/kernels/state/handles.h"

namespace jitscope::jit {
namespace {

/// Takes its inputs from the frame as tensors, and checks its outputs before it puts them there.
class TensorAction final : public Action {
public:
    TensorAction(const Module& module, const Op& op, TensorUse use, const Linkage& linkage)
        : m_module(module), m_op(op), m_use(std::move(use)) {
        if (op.opcode == Opcode::Control) {
            m_functions = linkage.functionsOf(*op.node);
        }
    }

    void run(Frame& frame, const StepContext& context) override {
        m_values.clear();
        for (std::size_t i = 0; i < m_op.inputs.size(); ++i) {
            Tensor& held = frame.tensors[m_op.inputs[i].value];
            m_values.push_back(m_module.read(m_op.inputs[i], m_use.isHandedOver[i] ? std::exchange(held, {}) : held));
        }
        if (m_op.opcode == Opcode::Kernel) {
            callKernel(context);
        } else {
            callFunctions(context);
        }
        kernels::require(m_values.size() == m_op.outputs.size(), "it gave ", m_values.size(), " results instead of ",
                         m_op.outputs.size());
        for (std::size_t i = 0; i < m_values.size(); ++i) {
            const Value& planned = m_module.values[m_op.outputs[i]];
            if (m_use.isReliedOn[i] &&
                (m_values[i].type() != planned.info.type || m_values[i].dims() != planned.dims)) {
                kernels::fail("it gave ", m_values[i].describe(), ", but the code after it was compiled for ",
                              planned.info.toString(),
                              "; in compiled code, variables and the elements of a list keep their shapes");
            }
            frame.set(m_op.outputs[i], std::move(m_values[i]));
        }
    }

private:
    void callKernel(const StepContext& context) {
        if (!m_kernel) {
            m_kernel = kernels::Registry::builtin().create(*m_op.node, m_module.library);
        }
        m_others.assign(m_op.outputs.size(), {});
        kernels::Context call{*m_op.node, m_values, m_others, context.resources, context.job};
        m_kernel->compute(call);
        m_values.swap(m_others);
        m_others.clear();
    }

    void callFunctions(const StepContext& context) {
        if (!runtime::isLoop(*m_op.node)) {
            const std::size_t branch = runtime::chosenBranch(*m_op.node, m_values[0], m_functions.size());
            m_values.erase(m_values.begin());
            m_functions[branch](m_values, context);
            return;
        }
        while (continues(context)) {
            m_functions[1](m_values, context);
        }
    }

    bool continues(const StepContext& context) {
        context.job.throwIfStopped();
        m_others = m_values;
        m_functions[0](m_others, context);
        kernels::require(m_others.size() == 1, "the loop's condition must give one result");
        return kernels::isTruthy(std::exchange(m_others[0], {}));
    }

    const Module& m_module;
    const Op& m_op;
    TensorUse m_use;

    std::unique_ptr<kernels::Kernel> m_kernel;
    std::vector<Function> m_functions;
    /// Kept between runs for their capacity.
    std::vector<Tensor> m_values;
    std::vector<Tensor> m_others;
};

} // namespace

std::unique_ptr<Action> makeTensorAction(const Module& module, const Op& op, TensorUse use, const Linkage& linkage) {
    return std::make_unique<TensorAction>(module, op, std::move(use), linkage);
}

} // namespace jitscope::jit
