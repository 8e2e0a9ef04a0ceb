#include "engine/jit/plan/action.h"
#include "engine/kernels/core/elementwise.h"
#include "engine/kernels/core/magnitude.h"
#include "engine/kernels/core/movement.h"
#include "engine/kernels/nn/convolver.h"
#include "engine/kernels/nn/patches.h"

#include <algorithm>
#include <cmath>

namespace jitscope::jit {
namespace {

using kernels::BinaryOp;
using kernels::largestMagnitude;
using kernels::onednn::ImageLayout;
using kernels::onednn::PlannedWindow;
using kernels::operator*;
using kernels::operator+;

/// No float overflows below this, whatever the rounding.
constexpr double safeMagnitude = 1e37;

Tensor applied(Opcode opcode, Tensor x, const Tensor& perChannel) {
    const BinaryOp op = opcode == Opcode::Multiply ? BinaryOp::Mul
                        : opcode == Opcode::Add    ? BinaryOp::Add
                                                   : BinaryOp::Sub;
    return kernels::binary(op, std::move(x), perChannel);
}

/// A convolution or a pool with all that it has absorbed, as one call of oneDNN.
///
/// That call is right only for finite numbers: its ReLU turns NaN into 0, and it skips the zeros of the padding.
/// Looking at every value would cost what absorbing gains. So each call leaves an upper bound for its result, the
/// inputs are looked at only where the bounds prove nothing, and if they are not finite, the absorbed ops run one by
/// one.
class WindowAction final : public Action {
public:
    WindowAction(const Module& module, const Op& op, PlannedWindow primitive)
        : m_module(module), m_op(op), m_windowed(*op.windowed), m_primitive(std::move(primitive)),
          m_resultDims(
              m_windowed.window.outputDims(pools() ? m_windowed.window.channels() : op.inputs[1].dims.back())) {
        // The channels that fill up a block must stay zero, and zero weights keep them so only for finite images.
        const bool hasSpareChannels = m_primitive.resultLayout().bytes() > m_resultDims.count() * sizeof(float);
        const bool takesMaximaOfVolumes =
            m_windowed.pooling == kernels::onednn::Pooling::Kind::Maximum && m_windowed.window.kernel.rank() == 3;
        m_needsFiniteValues = pools() ? m_windowed.absorbedPad || takesMaximaOfVolumes
                                      : m_windowed.epilogue.isRectified || hasSpareChannels;
    }

    void run(Frame& frame, const StepContext& /*context*/) override {
        if (m_needsFiniteValues && boundOfSum(frame) >= safeMagnitude) {
            measure(frame, m_op.inputs[0], m_primitive.request().input);
            if (hasResidual() && boundOfSum(frame) >= safeMagnitude) {
                measure(frame, m_op.inputs[2], *m_primitive.request().residual);
            }
        }
        const double bound = boundOfSum(frame);
        std::byte* result = frame.addresses[m_op.outputs[0]];
        if (m_gain >= safeMagnitude || (m_needsFiniteValues && bound >= safeMagnitude)) {
            m_primitive.resultLayout().write(computeOpByOp(frame), result);
            return;
        }
        m_primitive.run(frame.addresses[m_op.inputs[0].value],
                        hasResidual() ? frame.addresses[m_op.inputs[2].value] : nullptr, result, frame.scratch);
        frame.bounds[m_op.outputs[0]] =
            bound < safeMagnitude ? std::min<double>(bound, m_windowed.epilogue.ceiling) : HUGE_VAL;
    }

    void packWeights() override {
        if (pools()) {
            return;
        }
        kernels::onednn::Filter filter{.weights = m_module.knownTensor(m_op.inputs[1])};
        const std::int64_t channels = filter.weights.dims().back();
        filter.bias = Tensor::zeros(DataType::Float32, {channels});
        // A gain of at least 1 keeps an unknown bound unknown.
        const std::int64_t terms = filter.weights.size() / channels;
        m_gain = std::max(static_cast<double>(terms) * largestMagnitude(filter.weights.values<float>()), 1.0);
        for (const Epilogue::Affine& step : m_windowed.epilogue.affine) {
            const Tensor amount = m_module.knownTensor(step.perChannel);
            filter.bias = applied(step.opcode, filter.bias, amount);
            if (step.opcode == Opcode::Multiply) {
                filter.scale = filter.scale ? filter.scale * amount : amount;
                m_gain *= std::max(largestMagnitude(amount.values<float>()), 1.0);
            }
        }
        m_shift = largestMagnitude(filter.bias.values<float>());
        m_primitive.pack(filter);
    }

    [[nodiscard]] std::size_t scratchBytes() const override { return m_primitive.scratchBytes(); }

private:
    [[nodiscard]] bool pools() const { return m_op.opcode == Opcode::Pool; }
    [[nodiscard]] bool hasResidual() const { return m_op.inputs.size() > 2; }

    /// Of every partial sum on the way to the ReLU.
    [[nodiscard]] double boundOfSum(const Frame& frame) const {
        const double residual = hasResidual() ? frame.bounds[m_op.inputs[2].value] : 0;
        return (m_gain * std::max(frame.bounds[m_op.inputs[0].value], 1.0)) + m_shift + residual;
    }

    static void measure(Frame& frame, const Operand& images, const ImageLayout& layout) {
        const std::size_t count = std::max<std::size_t>(layout.bytes() / sizeof(float), images.dims.count());
        frame.bounds[images.value] =
            largestMagnitude({reinterpret_cast<const float*>(frame.addresses[images.value]), count});
    }

    [[nodiscard]] Tensor computeOpByOp(const Frame& frame) const {
        const PlannedWindow::Request& request = m_primitive.request();
        Tensor x = request.input.read(m_windowed.window.input, frame.addresses[m_op.inputs[0].value]);
        if (pools()) {
            const auto& pad = m_windowed.absorbedPad;
            return pad ? kernels::maximaOfPatches(pad->window, kernels::pad(x, pad->margins.before, pad->margins.after))
                       : kernels::maximaOfPatches(m_windowed.window, x);
        }
        x = kernels::Convolver().forward(m_windowed.window, x, {.weights = m_module.knownTensor(m_op.inputs[1])});
        const Epilogue& epilogue = m_windowed.epilogue;
        for (const Epilogue::Affine& step : epilogue.affine) {
            x = applied(step.opcode, std::move(x), m_module.knownTensor(step.perChannel));
        }
        if (hasResidual()) {
            x = std::move(x) + request.residual->read(m_resultDims, frame.addresses[m_op.inputs[2].value]);
        }
        return epilogue.isRectified
                   ? kernels::binary(BinaryOp::Minimum, kernels::unary(kernels::UnaryOp::Relu, std::move(x)),
                                     epilogue.ceiling)
                   : x;
    }

    const Module& m_module;
    const Op& m_op;
    const WindowOp& m_windowed;
    PlannedWindow m_primitive;
    Dims m_resultDims;
    bool m_needsFiniteValues = false;
    /// No result is further from zero than m_gain times the largest input, plus m_shift.
    double m_gain = 1;
    double m_shift = 0;
};

} // namespace

std::unique_ptr<Action> makeWindowAction(const Module& module, const Op& op, PlannedWindow primitive) {
    return std::make_unique<WindowAction>(module, op, std::move(primitive));
}

} // namespace jitscope::jit
