#include "engine/prepare/grappler/smooth_activations.h"

#include "engine/prepare/grappler/editing.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace jitscope {
namespace {

/// The longest of them, the approximate GELU, has nine.
constexpr std::size_t maxNodes = 10;

struct NamedFunction {
    std::string_view name;
    double (*apply)(double);
};

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double softplus(double x) { return std::log1p(std::exp(x)); }
double relu6(double x) { return std::clamp(x, 0.0, 6.0); }

struct UnaryOp {
    OpType op;
    double (*apply)(double);
};

constexpr auto unaryOps = std::to_array<UnaryOp>({
    {ops::Neg, [](double x) { return -x; }},
    {ops::Square, [](double x) { return x * x; }},
    {ops::Erf, [](double x) { return std::erf(x); }},
    {ops::Erfc, [](double x) { return std::erfc(x); }},
    {ops::Tanh, [](double x) { return std::tanh(x); }},
    {ops::Sigmoid, sigmoid},
    {ops::Softplus, softplus},
    {ops::Relu6, relu6},
});

constexpr auto activations = std::to_array<NamedFunction>({
    {"_MklSwish", [](double x) { return x * sigmoid(x); }},
    {"Mish", [](double x) { return x * std::tanh(softplus(x)); }},
    {"_FusedHardSwish", [](double x) { return x * relu6(x + 3) / 6; }},
    {"GeluExact", [](double x) { return x * std::erfc(-x / std::numbers::sqrt2) / 2; }},
    {"GeluApproximate",
     [](double x) { return x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + (0.044715 * x * x * x)))) / 2; }},
});

/// A power that became a product still waits for its exponent, which does not count.
bool isInner(const Draft& draft, DraftId id) {
    return draft.uses(id).size() == 1 && !draft.marks(id).preserved &&
           std::ranges::all_of(draft[id].controlInputs, [&](DraftId control) {
               return isConstant(draft, control) && draft.controlInputCount(control) == 0;
           });
}

/// The one factor of a product that something else reads too.
Endpoint sharedFactor(const Draft& draft, DraftId product) {
    std::vector<Endpoint> factors = draft[product].inputs;
    for (std::size_t i = 0; i < std::min(factors.size(), maxNodes); ++i) {
        const DraftId id = factors[i].node;
        if (draft.uses(id).size() > 1 && !isConstant(draft, id)) {
            return factors[i];
        }
        if (draft[id].op == ops::Mul) {
            factors.insert(factors.end(), draft[id].inputs.begin(), draft[id].inputs.end());
        }
    }
    return {};
}

/// The value of the tree of `nodes`, which lists consumers first, when its input is `x`.
std::optional<double> evaluate(const Draft& draft, const std::vector<DraftId>& nodes, Endpoint input, double x) {
    std::vector<double> values(nodes.size());
    const auto operand = [&](Endpoint tensor) {
        const auto inner = std::ranges::find(nodes, tensor.node);
        return tensor == input        ? x
               : inner != nodes.end() ? values[static_cast<std::size_t>(inner - nodes.begin())]
                                      : uniformValue(draft, tensor.node).value_or(NAN);
    };
    for (std::size_t i = nodes.size(); i-- > 0;) {
        const Node& node = draft[nodes[i]];
        const auto* const unary = std::ranges::find(unaryOps, node.op, &UnaryOp::op);
        if (unary != unaryOps.end() && node.inputs.size() == 1) {
            values[i] = unary->apply(operand(node.inputs[0]));
        } else if (node.inputs.size() == 2 && (node.op == ops::Mul || isAdd(node))) {
            const double left = operand(node.inputs[0]);
            values[i] = node.op == ops::Mul ? left * operand(node.inputs[1]) : left + operand(node.inputs[1]);
        } else {
            return std::nullopt;
        }
    }
    return values.front();
}

} // namespace

std::optional<SmoothActivation> matchSmoothActivation(const Draft& draft, DraftId id) {
    SmoothActivation found{.input = draft[id].op == ops::Mul ? sharedFactor(draft, id) : Endpoint()};
    if (!found.input.node || draft.hasControlEdges(id)) {
        return std::nullopt;
    }
    std::vector<DraftId> nodes{id};
    for (std::size_t i = 0; i < nodes.size(); ++i) {
        for (const Endpoint operand : draft[nodes[i]].inputs) {
            if (operand == found.input) {
                ++found.reads;
            } else if (!isConstant(draft, operand.node) || draft.shape(operand).rank() != 0) {
                if (nodes.size() == maxNodes || !isInner(draft, operand.node)) {
                    return std::nullopt;
                }
                nodes.push_back(operand.node);
            }
        }
    }
    // TensorFlow knows the hard swish in one spelling only.
    const auto isRelu6 = [&](DraftId each) { return draft[each].op == ops::Relu6; };
    if (std::ranges::any_of(nodes, isRelu6) && std::ranges::none_of(draft[id].inputs, isRelu6, &Endpoint::node)) {
        return std::nullopt;
    }
    for (const NamedFunction& activation : activations) {
        const auto agreesAt = [&](double x) {
            constexpr double tolerance = 1e-5;
            const std::optional<double> value = evaluate(draft, nodes, found.input, x);
            return value && std::abs(*value - activation.apply(x)) < tolerance;
        };
        if (std::ranges::all_of(std::array{-2.7, -0.6, 1.3, 4.0}, agreesAt)) {
            found.name = activation.name;
            found.inner.assign(nodes.begin() + 1, nodes.end());
            return found;
        }
    }
    return std::nullopt;
}

} // namespace jitscope
