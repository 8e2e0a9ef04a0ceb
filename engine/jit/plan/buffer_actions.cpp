#include "engine/jit/plan/action.h"
#include "engine/kernels/core/magnitude.h"
#include "engine/kernels/core/parallel.h"
#include "engine/kernels/gemm/convolution.h"
#include "engine/kernels/gemm/product.h"
#include "engine/kernels/gemm/winograd.h"
#include "engine/kernels/nn/convolver.h"

#include <algorithm>
#include <cmath>

namespace jitscope::jit {
namespace {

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
        // A product is shared out only when it is not already inside a parallel loop.
        kernels::parallelFor(
            a.dims.slice(0, rowAxis).count(), rows * columns * a.dims.back() / 8, [&](auto begin, auto end) {
                for (std::int64_t index = begin; index < end; ++index) {
                    multiply(matrixOf(frame, a, index), matrixOf(frame, b, index), result + (index * rows * columns));
                }
            });
    }

private:
    static void multiply(const kernels::gemm::Matrix& a, const kernels::gemm::Matrix& b, float* result) {
        // Packing pays only where several rows read what is packed, and it fills whole vectors.
        constexpr std::int64_t narrowest = 8;
        if (std::min(a.rows, b.columns) >= narrowest) {
            kernels::gemm::multiply(a, b, {result, b.columns});
        } else {
            kernels::onednn::multiply({a.first, a.rows, a.columns, a.rowStep, a.columnStep},
                                      {b.first, b.rows, b.columns, b.rowStep, b.columnStep}, result);
        }
    }

    static kernels::gemm::Matrix matrixOf(const Frame& frame, const Operand& matrices, std::int64_t index) {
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

class FilterGradientAction final : public Action {
public:
    explicit FilterGradientAction(const Op& op)
        : m_op(op), m_window(op.windowed->window),
          m_filter(m_window.kernel + Dims{m_window.channels(), op.inputs[1].dims.back()}) {}

    void run(Frame& frame, const StepContext& /*context*/) override {
        const auto floatsOf = [&](const Operand& input) {
            return reinterpret_cast<const float*>(frame.addresses[input.value]);
        };
        auto* result = reinterpret_cast<float*>(frame.addresses[m_op.outputs[0]]);
        kernels::gemm::winograd::findFilterGradient(
            kernels::gemm::Convolution(m_window, m_filter.back(), false).tileSide(), m_window, floatsOf(m_op.inputs[0]),
            floatsOf(m_op.inputs[1]), m_filter.back(), result);
        // Winograd's algorithm spreads a value that is not finite to taps that never met it.
        if (!std::isfinite(kernels::largestMagnitude({result, static_cast<std::size_t>(m_filter.count())}))) {
            const auto tensorOf = [&](const Operand& input) {
                return kernels::onednn::ImageLayout().read(input.dims, frame.addresses[input.value]);
            };
            const Tensor exact = kernels::Convolver().filterGradient(m_window, tensorOf(m_op.inputs[0]), m_filter,
                                                                     tensorOf(m_op.inputs[1]));
            std::ranges::copy(exact.values<float>(), result);
        }
    }

private:
    const Op& m_op;
    const geometry::Window& m_window;
    Dims m_filter;
};

} // namespace

std::unique_ptr<Action> makeFilterGradientAction(const Op& op) { return std::make_unique<FilterGradientAction>(op); }

std::unique_ptr<Action> makeLoopAction(const Module& module, std::vector<CompiledLoop> loops) {
    return std::make_unique<LoopAction>(module, std::move(loops));
}

std::unique_ptr<Action> makeProductAction(const Op& op) { return std::make_unique<ProductAction>(op); }

} // namespace jitscope::jit
