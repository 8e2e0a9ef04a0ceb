#include "engine/kernels/math/epilogue.h"

#include "engine/graph/basics/text.h"
#include "engine/kernels/core/cast.h"
#include "engine/kernels/core/elementwise.h"
#include "engine/kernels/core/magnitude.h"

#include <numbers>

namespace jitscope::kernels {
namespace {

/// The first two inputs are the operands.
constexpr int firstArgument = 2;

/// x (1 + curve) / 2
Tensor gated(Tensor x, Tensor curve) {
    return binary(BinaryOp::Mul, binary(BinaryOp::Add, std::move(curve), 1), 0.5) * std::move(x);
}

} // namespace

// oneDNN could apply these as it writes its result, but its ReLU turns NaN into zero and so hides a broken model.
Tensor activate(std::string_view name, Tensor x, float leakySlope) {
    constexpr std::array<std::pair<std::string_view, UnaryOp>, 5> plain{{{"Relu", UnaryOp::Relu},
                                                                         {"Relu6", UnaryOp::Relu6},
                                                                         {"Elu", UnaryOp::Elu},
                                                                         {"Tanh", UnaryOp::Tanh},
                                                                         {"Sigmoid", UnaryOp::Sigmoid}}};
    if (name.empty() || name == "Identity") {
        return x;
    }
    for (const auto& [known, op] : plain) {
        if (name == known) {
            return unary(op, std::move(x));
        }
    }
    if (name == "LeakyRelu") {
        return binary(BinaryOp::LeakyRelu, std::move(x), leakySlope);
    }
    if (name == "_MklSwish") {
        return unary(UnaryOp::Sigmoid, x) * x;
    }
    if (name == "Mish") {
        return unary(UnaryOp::Tanh, unary(UnaryOp::Softplus, x)) * x;
    }
    if (name == "_FusedHardSwish") {
        return binary(BinaryOp::Mul, unary(UnaryOp::Relu6, binary(BinaryOp::Add, x, 3)), 1.0 / 6) * x;
    }
    if (name == "GeluExact") {
        return gated(x, unary(UnaryOp::Erf, binary(BinaryOp::Mul, x, 1 / std::numbers::sqrt2)));
    }
    if (name == "GeluApproximate") {
        const Tensor cubic = binary(BinaryOp::Mul, x * x * x, 0.044715) + x;
        return gated(
            x, unary(UnaryOp::Tanh, binary(BinaryOp::Mul, cubic, std::numbers::sqrt2 * std::numbers::inv_sqrtpi)));
    }
    fail("cannot fuse the op ", printable(name));
}

Epilogue::Epilogue(const Node& node) : m_leakySlope(node.attr("leakyrelu_alpha").asFloat()) {
    std::span<const std::string> ops = node.attr("fused_ops").asList().strings;
    const auto consume = [&ops](std::string_view name) {
        const bool isNext = !ops.empty() && ops.front() == name;
        ops = ops.subspan(isNext ? 1 : 0);
        return isNext;
    };
    if (consume("BiasAdd")) {
        m_shift = Shift::Bias;
    } else if (consume("FusedBatchNorm")) {
        m_shift = Shift::BatchNorm;
    }
    m_addsTensor = consume("Add");
    require(ops.size() <= 1, "cannot fuse more than one activation");
    m_activation = ops.empty() ? "" : ops.front();
}

void Epilogue::prepare(const Context& context, std::int64_t channels) {
    const auto argument = [&](int index) -> const Tensor& {
        const Tensor& vector = context.input(firstArgument + index);
        requireSameType(context.input(0), vector);
        require(vector.size() == channels, "expected an entry for each of ", channels, " channels, but got the shape ",
                vector.dims());
        return vector;
    };
    const auto wide = [&](int index) { return widened(argument(index)).reshaped({channels}); };
    if (m_shift == Shift::Bias) {
        m_bias = wide(0);
    } else if (m_shift == Shift::BatchNorm) {
        const std::array keys{ContentKey(argument(0)), ContentKey(argument(1)), ContentKey(argument(2)),
                              ContentKey(argument(3))};
        if (keys != m_statistics) {
            m_scale =
                wide(0) * unary(UnaryOp::Rsqrt, binary(BinaryOp::Add, wide(3), context.attr("epsilon").asFloat()));
            m_bias = wide(1) - (wide(2) * m_scale);
            m_unfoldedScale = isAllFinite(m_scale) ? Tensor() : std::exchange(m_scale, {});
            m_bias = m_unfoldedScale ? Tensor() : m_bias;
            m_statistics = keys;
        }
    }
}

Tensor Epilogue::normalizeUnlessFolded(const Context& context, Tensor x) const {
    if (!m_unfoldedScale) {
        return x;
    }
    const auto wide = [&](int index) {
        return widened(context.input(firstArgument + index)).reshaped(m_unfoldedScale.dims());
    };
    return ((std::move(x) - wide(2)) * m_unfoldedScale) + wide(1);
}

Tensor Epilogue::finish(const Context& context, Tensor x) const {
    if (m_addsTensor) {
        x = std::move(x) + widened(context.input(context.inputCount() - 1));
    }
    return activate(m_activation, std::move(x), m_leakySlope);
}

} // namespace jitscope::kernels
