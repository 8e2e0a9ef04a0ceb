#include "engine/jit/plan/action.h"
#include "engine/kernels/core/elementwise.h"
#include "engine/kernels/core/magnitude.h"
#include "engine/kernels/core/movement.h"
#include "engine/kernels/gemm/convolution.h"
#include "engine/kernels/nn/convolver.h"
#include "engine/kernels/nn/patches.h"

#include <algorithm>
#include <cmath>

namespace jitscope::jit {
namespace {

using kernels::BinaryOp;
using kernels::largestMagnitude;
using kernels::gemm::Convolution;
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

const float* floatsAt(const Frame& frame, ValueId value) {
    return reinterpret_cast<const float*>(frame.addresses[value]);
}

/// A convolution or a pool with all that it has absorbed, as one call.
///
/// That call may be right only for finite numbers: oneDNN's ReLU turns NaN into 0, and Winograd's algorithm spreads it.
/// Looking at every value would cost what absorbing gains. So each call leaves an upper bound for its result, the
/// inputs are looked at only where the bounds prove nothing, and if they are not finite, the absorbed ops run one by
/// one.
class WindowAction : public Action {
public:
    struct Method {
        ImageLayout input;
        ImageLayout residual;
        ImageLayout result;
        /// 0 if it takes any values. Otherwise they must stay finite when they are this many times as large.
        double headroom = 0;
    };

    WindowAction(const Module& module, const Op& op, Method method)
        : m_module(module), m_op(op), m_windowed(*op.windowed), m_method(std::move(method)) {}

    void run(Frame& frame, const StepContext& /*context*/) final {
        if (!pools() && !m_module.isKnown(m_op.inputs[1])) {
            prepareFilter(frame);
        }
        if (isUnproven(frame)) {
            measure(frame, m_op.inputs[0], m_method.input);
            if (hasResidual() && isUnproven(frame)) {
                measure(frame, m_op.inputs[2], m_method.residual);
            }
        }
        std::byte* result = frame.addresses[m_op.outputs[0]];
        if (m_gain >= safeMagnitude || isUnproven(frame)) {
            m_method.result.write(computeOpByOp(frame), result);
            return;
        }
        slide(frame, frame.addresses[m_op.inputs[0].value],
              hasResidual() ? frame.addresses[m_op.inputs[2].value] : nullptr, result);
        const double bound = boundOfSum(frame);
        frame.bounds[m_op.outputs[0]] =
            bound < safeMagnitude ? std::min<double>(bound, m_windowed.epilogue.ceiling) : HUGE_VAL;
    }

    void packWeights(const Frame& frame) final {
        if (!pools() && m_module.isKnown(m_op.inputs[1])) {
            prepareFilter(frame);
        }
    }

protected:
    /// The scale may have no value.
    virtual void pack(const Frame& frame, const Tensor& scale, const Tensor& bias) = 0;
    virtual void slide(const Frame& frame, const std::byte* images, const std::byte* residual, std::byte* result) = 0;

    [[nodiscard]] Tensor filterIn(const Frame& frame) const {
        const Operand& filter = m_op.inputs[1];
        if (m_module.isKnown(filter)) {
            return m_module.knownTensor(filter);
        }
        Tensor whole(DataType::Float32, m_module.values[filter.value].dims);
        std::copy_n(floatsAt(frame, filter.value), whole.size(), whole.mutableData<float>());
        return m_module.read(filter, std::move(whole));
    }

private:
    [[nodiscard]] bool pools() const { return m_op.opcode == Opcode::Pool; }
    [[nodiscard]] bool hasResidual() const { return m_op.inputs.size() > 2; }

    void prepareFilter(const Frame& frame) {
        const Operand& filter = m_op.inputs[1];
        const std::int64_t channels = filter.dims.back();
        const std::span stored(floatsAt(frame, filter.value),
                               static_cast<std::size_t>(m_module.values[filter.value].dims.count()));
        Tensor scale;
        Tensor bias = Tensor::zeros(DataType::Float32, {channels});
        // A gain of at least 1 keeps an unknown bound unknown.
        const std::int64_t terms = filter.dims.count() / channels;
        m_gain = std::max(static_cast<double>(terms) * largestMagnitude(stored), 1.0);
        for (const Epilogue::Affine& step : m_windowed.epilogue.affine) {
            const Tensor amount = m_module.knownTensor(step.perChannel);
            bias = applied(step.opcode, bias, amount);
            if (step.opcode == Opcode::Multiply) {
                scale = scale ? scale * amount : amount;
                m_gain *= std::max(largestMagnitude(amount.values<float>()), 1.0);
            }
        }
        m_shift = largestMagnitude(bias.values<float>());
        pack(frame, scale, bias);
    }

    /// Of every partial sum on the way to the ReLU.
    [[nodiscard]] double boundOfSum(const Frame& frame) const {
        const double residual = hasResidual() ? frame.bounds[m_op.inputs[2].value] : 0;
        return (m_gain * std::max(frame.bounds[m_op.inputs[0].value], 1.0)) + m_shift + residual;
    }

    [[nodiscard]] bool isUnproven(const Frame& frame) const {
        return m_method.headroom > 0 && boundOfSum(frame) * m_method.headroom >= safeMagnitude;
    }

    static void measure(Frame& frame, const Operand& images, const ImageLayout& layout) {
        const std::size_t count = std::max<std::size_t>(layout.bytes() / sizeof(float), images.dims.count());
        frame.bounds[images.value] = largestMagnitude({floatsAt(frame, images.value), count});
    }

    [[nodiscard]] Tensor convolveOpByOp(const Tensor& x, const Tensor& filter) const {
        const geometry::Window& window = m_windowed.window;
        if (!m_windowed.isGradient) {
            return kernels::Convolver().forward(window, x, {.weights = filter});
        }
        geometry::Window forward = window;
        forward.input = window.outputDims(filter.dims().back());
        forward.output = window.input.slice(1, 3);
        for (int axis = 0; axis < 2; ++axis) {
            forward.before[axis] = window.kernel[axis] - 1 - window.before[axis];
            forward.after[axis] = window.kernel[axis] - 1 - window.after[axis];
        }
        return kernels::Convolver().inputGradient(
            forward, kernels::transpose(kernels::reverse(filter, {0, 1}), {0, 1, 3, 2}), x);
    }

    [[nodiscard]] Tensor computeOpByOp(const Frame& frame) const {
        Tensor x = m_method.input.read(m_windowed.window.input, frame.addresses[m_op.inputs[0].value]);
        if (pools()) {
            const auto& pad = m_windowed.absorbedPad;
            return pad ? kernels::maximaOfPatches(pad->window, kernels::pad(x, pad->margins.before, pad->margins.after))
                       : kernels::maximaOfPatches(m_windowed.window, x);
        }
        x = convolveOpByOp(x, filterIn(frame));
        const Epilogue& epilogue = m_windowed.epilogue;
        for (const Epilogue::Affine& step : epilogue.affine) {
            x = applied(step.opcode, std::move(x), m_module.knownTensor(step.perChannel));
        }
        if (hasResidual()) {
            const Tensor residual = m_method.residual.read(x.dims(), frame.addresses[m_op.inputs[2].value]);
            x = std::move(x) + residual;
        }
        return epilogue.isRectified
                   ? kernels::binary(BinaryOp::Minimum, kernels::unary(kernels::UnaryOp::Relu, std::move(x)),
                                     epilogue.ceiling)
                   : x;
    }

    const Module& m_module;
    const Op& m_op;
    const WindowOp& m_windowed;
    Method m_method;
    /// No result is further from zero than m_gain times the largest input, plus m_shift.
    double m_gain = 1;
    double m_shift = 0;
};

class LibraryAction final : public WindowAction {
public:
    LibraryAction(const Module& module, const Op& op, PlannedWindow primitive)
        : WindowAction(module, op, methodOf(op, primitive)), m_primitive(std::move(primitive)) {}

    [[nodiscard]] std::size_t scratchBytes() const override { return m_primitive.scratchBytes(); }

private:
    static Method methodOf(const Op& op, const PlannedWindow& primitive) {
        const PlannedWindow::Request& request = primitive.request();
        bool needsFiniteValues = false;
        if (op.opcode == Opcode::Pool) {
            const bool takesMaximaOfVolumes =
                request.pooling == kernels::onednn::Pooling::Kind::Maximum && request.window.kernel.rank() == 3;
            needsFiniteValues = op.windowed->absorbedPad || takesMaximaOfVolumes;
        } else {
            // The channels that fill up a block must stay zero, and zero weights keep them so only for finite images.
            const bool hasSpareChannels = primitive.resultLayout().bytes() >
                                          request.window.outputDims(request.filter.back()).count() * sizeof(float);
            needsFiniteValues = request.isRectified || hasSpareChannels;
        }
        return {request.input, request.residual.value_or(ImageLayout()), primitive.resultLayout(),
                needsFiniteValues ? 1.0 : 0.0};
    }

    void pack(const Frame& frame, const Tensor& scale, const Tensor& bias) override {
        m_primitive.pack({filterIn(frame), scale, bias});
    }

    void slide(const Frame& frame, const std::byte* images, const std::byte* residual, std::byte* result) override {
        m_primitive.run(images, residual, result, frame.scratch);
    }

    PlannedWindow m_primitive;
};

/// A filter that is not known is packed into the scratch space in every run.
class PackedAction final : public WindowAction {
public:
    PackedAction(const Module& module, const Op& op, const Convolution& convolution, PackedWeights& shared)
        : WindowAction(module, op, {.headroom = convolution.tileSide() > 1 ? Convolution::winogradGain : 0}),
          m_filter(op.inputs[1]), m_epilogue(op.windowed->epilogue), m_convolution(convolution) {
        if (!module.isKnown(m_filter)) {
            return;
        }
        std::vector<std::int64_t> key{m_convolution.tileSide()};
        const auto addToKey = [&](const Operand& operand) {
            key.insert(key.end(), {operand.value.value(), operand.offset});
            key.insert(key.end(), operand.dims.begin(), operand.dims.end());
            key.insert(key.end(), operand.strides.begin(), operand.strides.end());
        };
        addToKey(m_filter);
        for (const Epilogue::Affine& step : m_epilogue.affine) {
            if (step.opcode == Opcode::Multiply) {
                addToKey(step.perChannel);
            }
        }
        std::shared_ptr<Tensor>& packed = shared[key];
        m_packs = !packed;
        m_packed = packed =
            packed ? packed : std::make_shared<Tensor>(DataType::Float32, Dims{m_convolution.packedSize()});
    }

    [[nodiscard]] std::size_t scratchBytes() const override {
        return m_packed ? 0 : m_convolution.packedSize() * sizeof(float);
    }

private:
    void pack(const Frame& frame, const Tensor& scale, const Tensor& bias) override {
        m_bias = bias;
        m_weights = m_packed ? m_packed->mutableData<float>() : reinterpret_cast<float*>(frame.scratch);
        if (m_packs) {
            m_convolution.pack({floatsAt(frame, m_filter.value) + m_filter.offset, m_filter.strides,
                                scale ? scale.data<float>() : nullptr},
                               m_weights);
        }
    }

    void slide(const Frame& /*frame*/, const std::byte* images, const std::byte* residual, std::byte* result) override {
        m_convolution.run(reinterpret_cast<const float*>(images), m_weights,
                          {reinterpret_cast<float*>(result), m_bias.size(), m_bias.data<float>(),
                           reinterpret_cast<const float*>(residual), m_epilogue.isRectified, m_epilogue.ceiling});
    }

    const Operand& m_filter;
    const Epilogue& m_epilogue;
    Convolution m_convolution;
    std::shared_ptr<Tensor> m_packed;
    bool m_packs = true;
    float* m_weights = nullptr;
    Tensor m_bias;
};

} // namespace

std::unique_ptr<Action> makeWindowAction(const Module& module, const Op& op, PlannedWindow primitive) {
    return std::make_unique<LibraryAction>(module, op, std::move(primitive));
}

std::unique_ptr<Action> makePackedConvolutionAction(const Module& module, const Op& op, PackedWeights& shared) {
    const Convolution convolution(op.windowed->window, op.inputs[1].dims.back(), module.isKnown(op.inputs[1]));
    return std::make_unique<PackedAction>(module, op, convolution, shared);
}

} // namespace jitscope::jit
