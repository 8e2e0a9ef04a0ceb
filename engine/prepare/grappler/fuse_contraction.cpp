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
struct Chain {
    DraftId contraction;
    /// Those between the contraction and the last node.
    std::vector<DraftId> middle;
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
    explicit Matcher(const Draft& draft) : m_draft(draft) {}

    /// The longest chain that ends at a node.
    [[nodiscard]] std::optional<Chain> match(DraftId id) const {
        const Node& node = m_draft[id];
        if (node.op == ops::Mul) {
            return smoothActivation(id);
        }
        return node.inputs.size() == 1 ? activation(id) : linear(id);
    }

    [[nodiscard]] bool isContraction(DraftId id) const {
        const Node& node = m_draft[id];
        if (node.inputs.size() != 2 || !node.is(traits::contraction) || !isLink(m_draft, id)) {
            return false;
        }
        return fuses(id, Fusion::AnyContraction) ? typeAttr(node) == DataType::Float32 : isPlainContraction(id);
    }

    /// One that needs no library of kernels.
    [[nodiscard]] bool isPlainContraction(DraftId id) const {
        const Node& node = m_draft[id];
        const DataType type = typeAttr(node);
        if (node.op == ops::MatMul) {
            return type == DataType::Float32 && fuses(id, Fusion::MatrixProduct);
        }
        return node.op == ops::Conv2D && (type == DataType::Float32 || type == DataType::Float64) &&
               fuses(id, Fusion::Convolution) && node.attr("data_format").asString() == m_draft.deviceOf(id).layout;
    }

private:
    [[nodiscard]] bool fuses(DraftId id, Fusion fusion) const { return m_draft.deviceOf(id).fuses(fusion); }
    [[nodiscard]] OpType opOf(const Chain& chain) const { return m_draft[chain.contraction].op; }

    /// A contraction and its bias or batch norm.
    [[nodiscard]] std::optional<Chain> affine(DraftId id) const {
        constexpr std::size_t batchNormInputs = 5;
        const Node& node = m_draft[id];
        if (m_draft.hasControlEdges(id)) {
            return std::nullopt;
        }
        if (isAdd(node)) {
            return fuses(id, Fusion::Sums) ? biasAsSum(id) : std::nullopt;
        }
        const DraftId first = m_draft.producer(id, 0);
        const Node& contraction = m_draft[first];
        const bool isBias = node.op == ops::BiasAdd && node.inputs.size() == 2;
        const bool isNorm = node.inputs.size() == batchNormInputs && isBatchNorm(node) &&
                            node.attr("is_training").isFalse() && contraction.op == ops::Conv2D &&
                            typeAttr(node) == DataType::Float32 && m_draft.useCount({id}) == m_draft.dataUseCount(id) &&
                            fuses(id, Fusion::BatchNorm);
        const auto isChannelsFirst = [](const Node& each) {
            return each.attr("data_format").asString().starts_with("NC");
        };
        if ((!isBias && !isNorm) || !isContraction(first) ||
            (contraction.op != ops::MatMul && isChannelsFirst(node) != isChannelsFirst(contraction))) {
            return std::nullopt;
        }
        Chain chain{.contraction = first,
                    .arguments = {node.inputs.begin() + 1, node.inputs.end()},
                    .ops = {isBias ? "BiasAdd" : "FusedBatchNorm"},
                    .needsOnednn = !isOneOf(contraction.op, {ops::MatMul, ops::Conv2D})};
        if (isNorm) {
            chain.attrs.push_back({"epsilon", node.attr("epsilon")});
        }
        return chain;
    }

    [[nodiscard]] std::optional<Chain> biasAsSum(DraftId id) const {
        for (const std::size_t side : {0U, 1U}) {
            const Endpoint product = m_draft.input(id, side);
            const Shape& shape = m_draft.shape(product);
            const Shape& bias = m_draft.shape(m_draft.input(id, 1 - side));
            if (isContraction(product.node) &&
                !m_draft[product.node].attr("data_format").asString().starts_with("NC") && bias.rank() > 0 &&
                bias != shape && bias.rank() <= shape.rank() && bias.elementCount() == bias.dims.back() &&
                bias.dims.back() == shape.dims.back()) {
                return Chain{.contraction = product.node,
                             .arguments = {m_draft.input(id, 1 - side)},
                             .ops = {"BiasAdd"},
                             .needsOnednn = true,
                             .biasIsSum = true};
            }
        }
        return std::nullopt;
    }

    /// An affine chain, perhaps with a residual of the same shape added.
    [[nodiscard]] std::optional<Chain> linear(DraftId id) const {
        const Node& node = m_draft[id];
        const bool addsResidual = node.inputs.size() == 2 && (isAdd(node) || node.op == ops::AddN) &&
                                  fuses(id, Fusion::Sums) && !m_draft.hasControlEdges(id) &&
                                  (node.op == ops::AddN || haveSameShape(m_draft, node.inputs[0], node.inputs[1]));
        for (std::size_t side = 0; addsResidual && side < 2; ++side) {
            const DraftId bias = node.inputs[side].node;
            std::optional<Chain> chain =
                m_draft[bias].op == ops::BiasAdd && isLink(m_draft, bias) ? affine(bias) : std::nullopt;
            if (chain && opOf(*chain) != ops::DepthwiseConv2dNative) {
                chain->middle.push_back(bias);
                chain->arguments.push_back(node.inputs[1 - side]);
                chain->ops.emplace_back("Add");
                chain->needsOnednn = true;
                return chain;
            }
        }
        return affine(id);
    }

    [[nodiscard]] std::optional<Chain> activation(DraftId id) const {
        const Node& node = m_draft[id];
        const DraftId before = m_draft.producer(id, 0);
        const bool isSaturating = node.op == ops::Tanh || node.op == ops::Sigmoid;
        if ((isSaturating ? !fuses(id, Fusion::MoreActivations) : !node.is(traits::fusibleActivation)) ||
            m_draft.hasControlEdges(id) || !isLink(m_draft, before)) {
            return std::nullopt;
        }
        std::optional<Chain> chain = linear(before);
        if (!chain) {
            return std::nullopt;
        }
        const bool isProduct = opOf(*chain) == ops::MatMul;
        const bool followsNorm = chain->ops.back() == "FusedBatchNorm";
        if ((isProduct && chain->ops.back() == "Add") ||
            (isSaturating && !isProduct && !(followsNorm && node.op == ops::Tanh)) ||
            (node.op == ops::LeakyRelu && opOf(*chain) == ops::DepthwiseConv2dNative)) {
            return std::nullopt;
        }
        chain->middle.push_back(before);
        chain->ops.push_back(node.op.name());
        chain->needsOnednn = chain->needsOnednn || isSaturating;
        if (node.op == ops::LeakyRelu) {
            chain->attrs.push_back({"leakyrelu_alpha", node.attr("alpha")});
        }
        return chain;
    }

    [[nodiscard]] bool takes(const Chain& chain, std::string_view activation) const {
        const OpType op = opOf(chain);
        const bool endsInBias = chain.ops.back() == "BiasAdd" && !chain.biasIsSum;
        if (activation == "Mish") {
            return op == ops::Conv2D || op == ops::Conv3D;
        }
        if (activation == "_MklSwish") {
            return op == ops::Conv2D && (endsInBias || chain.ops.back() == "FusedBatchNorm");
        }
        return endsInBias && (activation == "_FusedHardSwish" ? op == ops::Conv2D || op == ops::DepthwiseConv2dNative
                                                              : op == ops::MatMul);
    }

    [[nodiscard]] std::optional<Chain> smoothActivation(DraftId id) const {
        const std::optional<SmoothActivation> smooth =
            fuses(id, Fusion::MoreActivations) ? matchSmoothActivation(m_draft, id) : std::nullopt;
        const DraftId before = smooth ? smooth->input.node : DraftId();
        if (!smooth || m_draft.uses(before).size() != smooth->reads || m_draft.marks(before).preserved) {
            return std::nullopt;
        }
        std::optional<Chain> chain = linear(before);
        if (!chain || !takes(*chain, smooth->name)) {
            return std::nullopt;
        }
        chain->middle.insert(chain->middle.end(), smooth->inner.begin(), smooth->inner.end());
        chain->middle.push_back(before);
        chain->ops.emplace_back(smooth->name);
        chain->needsOnednn = true;
        return chain;
    }

    const Draft& m_draft;
};

Code rewriteOf(const Chain& chain) { return chain.needsOnednn ? codes::fuseOnednn : codes::fuseContraction; }

/// Makes `id` the fused op. The other nodes stay.
void becomeFused(Draft& draft, DraftId id, Chain chain) {
    const Node& contraction = draft[chain.contraction];
    std::ranges::copy_if(contraction.attrs, std::back_inserter(chain.attrs), [](const Attr& attr) {
        return !attr.name.starts_with('_') && !attr.name.starts_with("grad_");
    });
    chain.attrs.push_back({"fused_ops", AttrValue::ofList({.strings = std::move(chain.ops)})});
    chain.attrs.push_back({"num_args", AttrValue::ofInt(std::ssize(chain.arguments))});
    if (contraction.op == ops::Conv2D) {
        chain.attrs.push_back(
            {"TArgs", AttrValue::ofList({.types = std::vector(chain.arguments.size(), typeAttr(contraction))})});
    }
    chain.arguments.insert(chain.arguments.begin(), contraction.inputs.begin(), contraction.inputs.end());
    draft.setDevice(id, contraction.device);
    draft.become(id, rewriteOf(chain), OpType(concat("_Fused", contraction.op)), AttrMap(std::move(chain.attrs)));
    draft.setInputs(id, std::move(chain.arguments));
    draft.note(id, Outcome::Kind::Fused, rewriteOf(chain));
    draft.marks(id).recordsShapes = false;
}

/// A one-dimensional convolution has a Squeeze before its bias. The bias moves in front of that.
bool fuseAroundSqueeze(Draft& draft, DraftId id) {
    constexpr std::int64_t channelAxis = 3;
    const DraftId squeeze = draft.producer(id, 0);
    const DraftId convolution = draft.producer(squeeze, 0);
    if (draft[id].op != ops::BiasAdd || draft[squeeze].op != ops::Squeeze || draft[convolution].op != ops::Conv2D ||
        draft.hasControlEdges(id) || !isLink(draft, squeeze) || !isLink(draft, convolution) ||
        draft.inputCount(convolution) != 2 || !Matcher(draft).isPlainContraction(convolution) ||
        !draft.deviceOf(id).fuses(Fusion::AroundSqueeze) || draft[id].attr("data_format").asString() != "NHWC") {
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

bool fuseContraction(Draft& draft, DraftId id) {
    const std::optional<Chain> chain = Matcher(draft).match(id);
    if (!chain) {
        return fuseAroundSqueeze(draft, id);
    }

    becomeFused(draft, id, *chain);
    for (const DraftId link : chain->middle) {
        draft.remove(link, Outcome::Kind::Fused, rewriteOf(*chain), id);
    }
    draft.remove(chain->contraction, Outcome::Kind::Fused, rewriteOf(*chain), id);
    return true;
}

} // namespace jitscope
