#include "engine/graph/text.h"
#include "engine/prepare/codes.h"
#include "engine/prepare/grappler/editing.h"
#include "engine/prepare/grappler/optimize.h"

#include <algorithm>

namespace jitscope {
namespace {

/// A matrix product or a convolution, and what follows it.
struct Fusion {
    NodeId contraction;
    /// Those between the contraction and the last node.
    std::vector<NodeId> middle;
    /// The bias, or the parameters of the batch norm.
    std::vector<Endpoint> arguments;
    std::vector<std::string> ops;
    std::vector<Attr> attrs;
};

/// Whether a node can vanish into its one consumer.
bool isLink(const Draft& draft, NodeId id) {
    return draft.uses(id).size() == 1 && draft.portOf(draft.uses(id).front()) == 0 && !draft.hasControlEdges(id) &&
           !draft.marks(id).preserved;
}

bool isFusableContraction(const Draft& draft, NodeId id) {
    const Node& node = draft[id];
    const DataType type = typeAttr(node);
    if (node.inputs.size() != 2 || !isLink(draft, id)) {
        return false;
    }
    return (node.op == "MatMul" && type == DataType::Float32 && isOnDevice(node, "CPU")) ||
           (node.op == "Conv2D" && node.attr("data_format").asString() == "NHWC" &&
            (type == DataType::Float32 || type == DataType::Float64));
}

/// A contraction and the bias or batch norm at `id`.
std::optional<Fusion> matchAffine(const Draft& draft, NodeId id) {
    constexpr std::size_t batchNormInputs = 5;
    const Node& node = draft[id];
    const NodeId contraction = draft.producer(id, 0);
    const bool isBias = node.op == "BiasAdd" && node.inputs.size() == 2;
    const bool isNorm = node.inputs.size() == batchNormInputs && isBatchNorm(node) &&
                        node.attr("is_training").isFalse() && draft[contraction].op == "Conv2D" &&
                        typeAttr(node) == DataType::Float32 && draft.useCount({id}) == draft.dataUseCount(id) &&
                        isOnDevice(node, "CPU");
    if ((!isBias && !isNorm) || draft.hasControlEdges(id) || !isFusableContraction(draft, contraction) ||
        (draft[contraction].op != "MatMul" && node.attr("data_format") != draft[contraction].attr("data_format"))) {
        return std::nullopt;
    }
    Fusion fusion{.contraction = contraction,
                  .arguments = {node.inputs.begin() + 1, node.inputs.end()},
                  .ops = {isBias ? "BiasAdd" : "FusedBatchNorm"}};
    if (isNorm) {
        fusion.attrs.push_back({"epsilon", node.attr("epsilon")});
    }
    return fusion;
}

std::optional<Fusion> matchActivation(const Draft& draft, NodeId id) {
    const Node& node = draft[id];
    const NodeId affine = draft.producer(id, 0);
    if (!isOneOf(node.op, {"Relu", "Relu6", "Elu", "LeakyRelu"}) || draft.hasControlEdges(id) ||
        !isLink(draft, affine)) {
        return std::nullopt;
    }
    std::optional<Fusion> fusion = matchAffine(draft, affine);
    if (fusion) {
        fusion->middle.push_back(affine);
        fusion->ops.push_back(node.op);
        if (node.op == "LeakyRelu") {
            fusion->attrs.push_back({"leakyrelu_alpha", node.attr("alpha")});
        }
    }
    return fusion;
}

/// Makes `id` the fused op. The other nodes stay.
void becomeFused(Draft& draft, NodeId id, Fusion fusion) {
    const Node& contraction = draft[fusion.contraction];
    const bool isProduct = contraction.op == "MatMul";
    std::ranges::copy_if(contraction.attrs, std::back_inserter(fusion.attrs), [](const Attr& attr) {
        return !attr.name.starts_with('_') && !attr.name.starts_with("grad_");
    });
    fusion.attrs.push_back({"fused_ops", AttrValue::ofList({.strings = std::move(fusion.ops)})});
    fusion.attrs.push_back({"num_args", AttrValue::ofInt(std::ssize(fusion.arguments))});
    if (!isProduct) {
        fusion.attrs.push_back(
            {"TArgs", AttrValue::ofList({.types = std::vector(fusion.arguments.size(), typeAttr(contraction))})});
    }
    fusion.arguments.insert(fusion.arguments.begin(), contraction.inputs.begin(), contraction.inputs.end());
    draft.setDevice(id, contraction.device);
    draft.become(id, codes::fuseContraction, isProduct ? "_FusedMatMul" : "_FusedConv2D",
                 AttrMap(std::move(fusion.attrs)));
    draft.setInputs(id, std::move(fusion.arguments));
    draft.note(id, Outcome::Kind::Fused, codes::fuseContraction);
    draft.marks(id).recordsShapes = false;
}

/// A one-dimensional convolution has a Squeeze before its bias. The bias moves in front of that.
bool fuseAroundSqueeze(Draft& draft, NodeId id) {
    constexpr std::int64_t channelAxis = 3;
    const NodeId squeeze = draft.producer(id, 0);
    const NodeId convolution = draft.producer(squeeze, 0);
    if (draft[id].op != "BiasAdd" || draft[squeeze].op != "Squeeze" || draft[convolution].op != "Conv2D" ||
        draft.hasControlEdges(id) || !isLink(draft, squeeze) || !isFusableContraction(draft, convolution) ||
        !isOnDevice(draft[id], "CPU") || draft[id].attr("data_format").asString() != "NHWC") {
        return false;
    }
    const std::vector<std::int64_t>& axes = draft[squeeze].attr("squeeze_dims").asList().ints;
    if (std::ranges::any_of(axes, [](std::int64_t axis) { return axis == channelAxis || axis == -1; })) {
        return false;
    }
    becomeFused(draft, convolution,
                {.contraction = convolution, .arguments = {draft.input(id, 1)}, .ops = {"BiasAdd"}});
    draft.become(id, codes::fuseContraction, "Squeeze", draft[squeeze].attrs);
    draft.setInputs(id, {{convolution}});
    draft.remove(squeeze, Outcome::Kind::Bypassed, codes::fuseContraction, id);
    return true;
}

} // namespace

bool fuseContraction(Draft& draft, NodeId id, bool /*onednn*/) {
    std::optional<Fusion> fusion = matchAffine(draft, id);
    fusion = fusion ? fusion : matchActivation(draft, id);
    if (!fusion) {
        return fuseAroundSqueeze(draft, id);
    }
    // The GPU has a kernel for just one chain.
    if (!isOnDevice(draft[fusion->contraction], "CPU") && fusion->ops.back() != "Relu") {
        return false;
    }
    becomeFused(draft, id, *fusion);
    for (const NodeId link : fusion->middle) {
        draft.remove(link, Outcome::Kind::Fused, codes::fuseContraction, id);
    }
    draft.remove(fusion->contraction, Outcome::Kind::Fused, codes::fuseContraction, id);
    return true;
}

} // namespace jitscope
