#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"
#include "engine/prepare/codes.h"
#include "engine/prepare/grappler/editing.h"
#include "engine/prepare/grappler/optimize.h"
#include "engine/prepare/grappler/smooth_activations.h"

#include <algorithm>

namespace jitscope {
namespace {

/// A matrix product or a convolution, and what follows it.
struct Fusion {
    NodeId contraction;
    /// Those between the contraction and the last node.
    std::vector<NodeId> middle;
    /// The bias or the parameters of the batch norm, then any residual.
    std::vector<Endpoint> arguments;
    std::vector<std::string> ops;
    std::vector<Attr> attrs;
    bool needsOnednn = false;
    /// The bias is written as a plain sum.
    bool biasIsSum = false;
};

class Matcher {
public:
    Matcher(const Draft& draft, bool onednn) : m_draft(draft), m_onednn(onednn) {}

    /// The longest chain that ends at a node.
    [[nodiscard]] std::optional<Fusion> match(NodeId id) const {
        const Node& node = m_draft[id];
        if (node.op == ops::Mul) {
            return m_onednn ? smoothActivation(id) : std::nullopt;
        }
        return node.inputs.size() == 1 ? activation(id) : linear(id);
    }

    [[nodiscard]] bool isContraction(NodeId id) const {
        const Node& node = m_draft[id];
        if (node.inputs.size() != 2 || !node.is(traits::contraction) || !isLink(m_draft, id)) {
            return false;
        }
        const DataType type = typeAttr(node);
        if (usesOnednn(id)) {
            return type == DataType::Float32;
        }
        return (node.op == ops::MatMul && type == DataType::Float32 && isOnDevice(node, "CPU")) ||
               (node.op == ops::Conv2D && node.attr("data_format").asString() == "NHWC" &&
                (type == DataType::Float32 || type == DataType::Float64));
    }

private:
    [[nodiscard]] bool usesOnednn(NodeId id) const { return m_onednn && isOnDevice(m_draft[id], "CPU"); }
    [[nodiscard]] OpType opOf(const Fusion& fusion) const { return m_draft[fusion.contraction].op; }

    /// A contraction and its bias or batch norm.
    [[nodiscard]] std::optional<Fusion> affine(NodeId id) const {
        constexpr std::size_t batchNormInputs = 5;
        const Node& node = m_draft[id];
        if (m_draft.hasControlEdges(id)) {
            return std::nullopt;
        }
        if (isAdd(node)) {
            return usesOnednn(id) ? biasAsSum(id) : std::nullopt;
        }
        const NodeId first = m_draft.producer(id, 0);
        const Node& contraction = m_draft[first];
        const bool isBias = node.op == ops::BiasAdd && node.inputs.size() == 2;
        const bool isNorm = node.inputs.size() == batchNormInputs && isBatchNorm(node) &&
                            node.attr("is_training").isFalse() && contraction.op == ops::Conv2D &&
                            typeAttr(node) == DataType::Float32 && m_draft.useCount({id}) == m_draft.dataUseCount(id) &&
                            isOnDevice(node, "CPU");
        const auto isChannelsFirst = [](const Node& each) {
            return each.attr("data_format").asString().starts_with("NC");
        };
        if ((!isBias && !isNorm) || !isContraction(first) ||
            (contraction.op != ops::MatMul && isChannelsFirst(node) != isChannelsFirst(contraction))) {
            return std::nullopt;
        }
        Fusion fusion{.contraction = first,
                      .arguments = {node.inputs.begin() + 1, node.inputs.end()},
                      .ops = {isBias ? "BiasAdd" : "FusedBatchNorm"},
                      .needsOnednn = !isOneOf(contraction.op, {ops::MatMul, ops::Conv2D})};
        if (isNorm) {
            fusion.attrs.push_back({"epsilon", node.attr("epsilon")});
        }
        return fusion;
    }

    [[nodiscard]] std::optional<Fusion> biasAsSum(NodeId id) const {
        for (const std::size_t side : {0U, 1U}) {
            const Endpoint product = m_draft.input(id, side);
            const Shape& shape = m_draft.shape(product);
            const Shape& bias = m_draft.shape(m_draft.input(id, 1 - side));
            if (isContraction(product.node) &&
                !m_draft[product.node].attr("data_format").asString().starts_with("NC") && bias.rank() > 0 &&
                bias.rank() <= shape.rank() && bias.elementCount() == bias.dims.back() &&
                bias.dims.back() == shape.dims.back()) {
                return Fusion{.contraction = product.node,
                              .arguments = {m_draft.input(id, 1 - side)},
                              .ops = {"BiasAdd"},
                              .needsOnednn = true,
                              .biasIsSum = true};
            }
        }
        return std::nullopt;
    }

    /// An affine chain, perhaps with a residual of the same shape added.
    [[nodiscard]] std::optional<Fusion> linear(NodeId id) const {
        const Node& node = m_draft[id];
        const bool addsResidual = m_onednn && node.inputs.size() == 2 && (isAdd(node) || node.op == ops::AddN) &&
                                  usesOnednn(id) && !m_draft.hasControlEdges(id) &&
                                  (node.op == ops::AddN || haveSameShape(m_draft, node.inputs[0], node.inputs[1]));
        for (std::size_t side = 0; addsResidual && side < 2; ++side) {
            const NodeId bias = node.inputs[side].node;
            std::optional<Fusion> fusion =
                m_draft[bias].op == ops::BiasAdd && isLink(m_draft, bias) ? affine(bias) : std::nullopt;
            if (fusion && opOf(*fusion) != ops::DepthwiseConv2dNative) {
                fusion->middle.push_back(bias);
                fusion->arguments.push_back(node.inputs[1 - side]);
                fusion->ops.emplace_back("Add");
                fusion->needsOnednn = true;
                return fusion;
            }
        }
        return affine(id);
    }

    [[nodiscard]] std::optional<Fusion> activation(NodeId id) const {
        const Node& node = m_draft[id];
        const NodeId before = m_draft.producer(id, 0);
        const bool isSaturating = node.op == ops::Tanh || node.op == ops::Sigmoid;
        if ((isSaturating ? !usesOnednn(id) : !node.is(traits::fusibleActivation)) || m_draft.hasControlEdges(id) ||
            !isLink(m_draft, before)) {
            return std::nullopt;
        }
        std::optional<Fusion> fusion = linear(before);
        if (!fusion) {
            return std::nullopt;
        }
        const bool isProduct = opOf(*fusion) == ops::MatMul;
        const bool followsNorm = fusion->ops.back() == "FusedBatchNorm";
        if ((isProduct && fusion->ops.back() == "Add") ||
            (isSaturating && !isProduct && !(followsNorm && node.op == ops::Tanh)) ||
            (node.op == ops::LeakyRelu && opOf(*fusion) == ops::DepthwiseConv2dNative)) {
            return std::nullopt;
        }
        fusion->middle.push_back(before);
        fusion->ops.push_back(node.op.name());
        fusion->needsOnednn = fusion->needsOnednn || isSaturating;
        if (node.op == ops::LeakyRelu) {
            fusion->attrs.push_back({"leakyrelu_alpha", node.attr("alpha")});
        }
        return fusion;
    }

    [[nodiscard]] bool takes(const Fusion& fusion, std::string_view activation) const {
        const OpType op = opOf(fusion);
        const bool endsInBias = fusion.ops.back() == "BiasAdd" && !fusion.biasIsSum;
        if (activation == "Mish") {
            return op == ops::Conv2D || op == ops::Conv3D;
        }
        if (activation == "_MklSwish") {
            return op == ops::Conv2D && (endsInBias || fusion.ops.back() == "FusedBatchNorm");
        }
        return endsInBias && (activation == "_FusedHardSwish" ? op == ops::Conv2D || op == ops::DepthwiseConv2dNative
                                                              : op == ops::MatMul);
    }

    [[nodiscard]] std::optional<Fusion> smoothActivation(NodeId id) const {
        const std::optional<SmoothActivation> smooth =
            usesOnednn(id) ? matchSmoothActivation(m_draft, id) : std::nullopt;
        const NodeId before = smooth ? smooth->input.node : NodeId();
        if (!smooth || m_draft.uses(before).size() != smooth->reads || m_draft.marks(before).preserved) {
            return std::nullopt;
        }
        std::optional<Fusion> fusion = linear(before);
        if (!fusion || !takes(*fusion, smooth->name)) {
            return std::nullopt;
        }
        fusion->middle.insert(fusion->middle.end(), smooth->inner.begin(), smooth->inner.end());
        fusion->middle.push_back(before);
        fusion->ops.emplace_back(smooth->name);
        fusion->needsOnednn = true;
        return fusion;
    }

    const Draft& m_draft;
    bool m_onednn;
};

Code rewriteOf(const Fusion& fusion) { return fusion.needsOnednn ? codes::fuseOnednn : codes::fuseContraction; }

/// Makes `id` the fused op. The other nodes stay.
void becomeFused(Draft& draft, NodeId id, Fusion fusion) {
    const Node& contraction = draft[fusion.contraction];
    std::ranges::copy_if(contraction.attrs, std::back_inserter(fusion.attrs), [](const Attr& attr) {
        return !attr.name.starts_with('_') && !attr.name.starts_with("grad_");
    });
    fusion.attrs.push_back({"fused_ops", AttrValue::ofList({.strings = std::move(fusion.ops)})});
    fusion.attrs.push_back({"num_args", AttrValue::ofInt(std::ssize(fusion.arguments))});
    if (contraction.op == ops::Conv2D) {
        fusion.attrs.push_back(
            {"TArgs", AttrValue::ofList({.types = std::vector(fusion.arguments.size(), typeAttr(contraction))})});
    }
    fusion.arguments.insert(fusion.arguments.begin(), contraction.inputs.begin(), contraction.inputs.end());
    draft.setDevice(id, contraction.device);
    draft.become(id, rewriteOf(fusion), OpType(concat("_Fused", contraction.op)), AttrMap(std::move(fusion.attrs)));
    draft.setInputs(id, std::move(fusion.arguments));
    draft.note(id, Outcome::Kind::Fused, rewriteOf(fusion));
    draft.marks(id).recordsShapes = false;
}

/// A one-dimensional convolution has a Squeeze before its bias. The bias moves in front of that.
bool fuseAroundSqueeze(Draft& draft, NodeId id) {
    constexpr std::int64_t channelAxis = 3;
    const NodeId squeeze = draft.producer(id, 0);
    const NodeId convolution = draft.producer(squeeze, 0);
    if (draft[id].op != ops::BiasAdd || draft[squeeze].op != ops::Squeeze || draft[convolution].op != ops::Conv2D ||
        draft.hasControlEdges(id) || !isLink(draft, squeeze) || !Matcher(draft, false).isContraction(convolution) ||
        !isOnDevice(draft[id], "CPU") || draft[id].attr("data_format").asString() != "NHWC") {
        return false;
    }
    const std::vector<std::int64_t>& axes = draft[squeeze].attr("squeeze_dims").asList().ints;
    if (std::ranges::any_of(axes, [](std::int64_t axis) { return axis == channelAxis || axis == -1; })) {
        return false;
    }
    becomeFused(draft, convolution,
                {.contraction = convolution, .arguments = {draft.input(id, 1)}, .ops = {"BiasAdd"}});
    draft.become(id, codes::fuseContraction, ops::Squeeze, draft[squeeze].attrs);
    draft.setInputs(id, {{convolution}});
    draft.remove(squeeze, Outcome::Kind::Bypassed, codes::fuseContraction, id);
    return true;
}

} // namespace

bool fuseContraction(Draft& draft, NodeId id, bool onednn) {
    const std::optional<Fusion> fusion = Matcher(draft, onednn).match(id);
    if (!fusion) {
        return fuseAroundSqueeze(draft, id);
    }
    // The GPU has a kernel for just one chain.
    if (!isOnDevice(draft[fusion->contraction], "CPU") && fusion->ops.back() != "Relu") {
        return false;
    }
    becomeFused(draft, id, *fusion);
    for (const NodeId link : fusion->middle) {
        draft.remove(link, Outcome::Kind::Fused, rewriteOf(*fusion), id);
    }
    draft.remove(fusion->contraction, Outcome::Kind::Fused, rewriteOf(*fusion), id);
    return true;
}

} // namespace jitscope
