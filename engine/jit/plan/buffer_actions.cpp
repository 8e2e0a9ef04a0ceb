#include "engine/jit/plan/action.h"
#include "engine/kernels/core/elementwise.h"
#include "engine/kernels/core/parallel.h"

namespace jitscope::jit {
namespace {

using kernels::operator*;
using kernels::operator+;
using kernels::operator-;

class LoopAction final : public Action {
public:
    LoopAction(const Module& module, std::vector<CompiledLoop> loops) : m_module(module), m_loops(std::move(loops)) {}

    void run(Frame& frame, const StepContext& /*context*/) override {
        for (const CompiledLoop& each : m_loops) {
            m_addresses.clear();
            for (const FusedLoop::Access& access : each.loop.accesses) {
                const auto size = static_cast<std::int64_t>(byteSize(m_module.values[access.value].info.type));
                m_addresses.push_back(frame.addresses[access.value] + access.offset * size);
            }
            kernels::parallelFor(each.code.taskCount, each.code.taskCost, [&](std::int64_t begin, std::int64_t end) {
                each.native.function(m_addresses.data(), begin, end);
            });
        }
    }

private:
    const Module& m_module;
    std::vector<CompiledLoop> m_loops;
    std::vector<const std::byte*> m_addresses;
};

class WindowAction final : public Action {
public:
    WindowAction(const Module& module, const Op& op, kernels::onednn::PlannedWindow primitive)
        : m_module(module), m_op(op), m_primitive(std::move(primitive)) {}

    void run(Frame& frame, const StepContext& /*context*/) override {
        const std::byte* residual = m_op.inputs.size() > 2 ? frame.addresses[m_op.inputs[2].value] : nullptr;
        m_primitive.run(frame.addresses[m_op.inputs[0].value], residual, frame.addresses[m_op.outputs[0]],
                        frame.scratch);
    }

    void packWeights() override {
        if (m_op.opcode != Opcode::Convolution) {
            return;
        }
        kernels::onednn::Filter filter{.weights = m_module.knownTensor(m_op.inputs[1])};
        filter.bias = Tensor::zeros(DataType::Float32, {filter.weights.dims().back()});
        for (const Epilogue::Affine& step : m_op.windowed->epilogue.affine) {
            const Tensor amount = m_module.knownTensor(step.perChannel);
            if (step.opcode == Opcode::Multiply) {
                filter.scale = filter.scale ? filter.scale * amount : amount;
                filter.bias = filter.bias * amount;
            } else {
                filter.bias = step.opcode == Opcode::Add ? filter.bias + amount : filter.bias - amount;
            }
        }
        m_primitive.pack(filter);
    }

    [[nodiscard]] std::size_t scratchBytes() const override { return m_primitive.scratchBytes(); }

private:
    const Module& m_module;
    const Op& m_op;
    kernels::onednn::PlannedWindow m_primitive;
};

class ProductAction final : public Action {
public:
    explicit ProductAction(const Op& op) : m_op(op) {}

    void run(Frame& frame, const StepContext& /*context*/) override {
        const Operand& a = m_op.inputs[0];
        const Operand& b = m_op.inputs[1];
        const int rowAxis = a.rank() - 2;
        const std::int64_t rows = a.dims[rowAxis];
        const std::int64_t columns = b.dims.back();
        auto* result = reinterpret_cast<float*>(frame.addresses[m_op.outputs[0]]);
        // oneDNN shares out a product only when it is not already inside a parallel loop.
        kernels::parallelFor(a.dims.slice(0, rowAxis).count(), rows * columns * a.dims.back() / 8,
                             [&](auto begin, auto end) {
                                 for (std::int64_t index = begin; index < end; ++index) {
                                     kernels::onednn::multiply(matrixOf(frame, a, index), matrixOf(frame, b, index),
                                                               result + index * rows * columns);
                                 }
                             });
    }

private:
    static kernels::onednn::Matrix matrixOf(const Frame& frame, const Operand& matrices, std::int64_t index) {
        const int rowAxis = matrices.rank() - 2;
        const float* first = reinterpret_cast<const float*>(frame.addresses[matrices.value]) + matrices.offset;
        for (int axis = rowAxis - 1; axis >= 0; --axis) {
            first += index % matrices.dims[axis] * matrices.strides[axis];
            index /= matrices.dims[axis];
        }
        return {first, matrices.dims[rowAxis], matrices.dims.back(), matrices.strides[rowAxis],
                matrices.strides.back()};
    }

    const Op& m_op;
};

} // namespace

std::unique_ptr<Action> makeLoopAction(const Module& module, std::vector<CompiledLoop> loops) {
    return std::make_unique<LoopAction>(module, std::move(loops));
}

std::unique_ptr<Action> makeWindowAction(const Module& module, const Op& op, kernels::onednn::PlannedWindow primitive) {
    return std::make_unique<WindowAction>(module, op, std::move(primitive));
}

std::unique_ptr<Action> makeProductAction(const Op& op) { return std::make_unique<ProductAction>(op); }

} // namespace jitscope::jit
