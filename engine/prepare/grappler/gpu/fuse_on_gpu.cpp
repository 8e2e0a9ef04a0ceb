#include "engine/prepare/codes.h"
#include "engine/prepare/grappler/editing.h"
#include "engine/prepare/grappler/gpu/gpu_rewrites.h"

#include <algorithm>

namespace jitscope {
namespace {

bool isOnGpu(const Draft& draft, DraftId id) { return draft.deviceOf(id).kind == DeviceType::Kind::Gpu; }

bool isFusibleType(DataType type) { return type == DataType::Float32 || type == DataType::Float16; }

/// Conv2D, BiasAdd and Relu. cuDNN is no faster with a filter that is one element high or wide.
bool fuseConvolution(Draft& draft, DraftId relu) {
    const DraftId bias = draft.producer(relu, 0);
    const DraftId id = draft.producer(bias, 0);
    const Node& convolution = draft[id];
    const DataType type = typeAttr(convolution);
    const Shape& filter = draft.shape(draft.input(id, 1));
    if (draft.op(bias) != ops::BiasAdd || convolution.op != ops::Conv2D || !isLink(draft, bias) || !isLink(draft, id) ||
        !isOnGpu(draft, id) || !isFusibleType(type) || filter.rank() != 4 || filter.dims[0] <= 1 ||
        filter.dims[1] <= 1 || convolution.attr("data_format") != draft[bias].attr("data_format")) {
        return false;
    }
    std::vector<Attr> attrs{{"fused_ops", AttrValue::ofList({.strings = {"BiasAdd", "Relu"}})},
                            {"num_args", AttrValue::ofInt(1)},
                            {"TArgs", AttrValue::ofList({.types = {type}})}};
    std::ranges::copy_if(convolution.attrs, std::back_inserter(attrs),
                         [](const Attr& attr) { return !attr.name.starts_with('_'); });
    draft.become(relu, codes::fuseContraction, ops::_FusedConv2D, AttrMap(std::move(attrs)));
    draft.setInputs(relu, {draft.input(id, 0), draft.input(id, 1), draft.input(bias, 1)});
    draft.note(relu, Outcome::Kind::Fused, codes::fuseContraction);
    draft.marks(relu).recordsShapes = false;
    for (const DraftId link : {bias, id}) {
        draft.remove(link, Outcome::Kind::Fused, codes::fuseContraction, relu);
    }
    return true;
}

/// In training, only an environment variable that is off by default lets a batch norm be fused.
bool isFusibleNorm(const Draft& draft, Endpoint tensor) {
    constexpr std::size_t inputCount = 5;
    const Node& norm = draft[tensor.node];
    const auto readsElements = [&](Draft::Use use) {
        return draft.portOf(use) == 0 && !isOneOf(draft.op(use.consumer), {ops::Shape, ops::Rank});
    };

    return isBatchNorm(norm) && tensor.port == 0 && norm.inputs.size() == inputCount && isOnGpu(draft, tensor.node) &&
           isFusibleType(typeAttr(norm)) && norm.attr("is_training").isFalse() &&
           norm.attr("data_format").asString().size() == 4 && !draft.hasControlEdges(tensor.node) &&
           !draft.marks(tensor.node).preserved && std::ranges::count_if(draft.uses(tensor.node), readsElements) == 1;
}

/// The batch norm takes the activation in, and an Identity keeps the activation's name.
void becomeFusedNorm(Draft& draft, DraftId id, DraftId relu, std::optional<Endpoint> sideInput) {
    constexpr Code rewrite = codes::fuseBatchNorm;
    const Node& norm = draft[id];
    AttrMap attrs({{"U", AttrValue::ofType(DataType::Float32)},
                   {"activation_mode", AttrValue::ofString("Relu")},
                   {"num_side_inputs", AttrValue::ofInt(sideInput ? 1 : 0)}});
    for (const char* name : {"T", "data_format", "epsilon", "exponential_avg_factor", "is_training"}) {
        attrs.set(name, norm.attr(name));
    }
    draft.become(id, rewrite, ops::_FusedBatchNormEx, std::move(attrs));
    draft.note(id, Outcome::Kind::Fused, rewrite);
    if (sideInput) {
        std::vector<Endpoint> inputs = norm.inputs;
        inputs.push_back(*sideInput);
        draft.setInputs(id, std::move(inputs));
        draft.remove(draft.producer(relu, 0), Outcome::Kind::Fused, rewrite, id);
    }
    draft.become(relu, rewrite, ops::Identity, typeAttrs(typeAttr(norm)));
    draft.setInputs(relu, {{id}});
    draft.supersede(relu, Outcome::Kind::Fused, rewrite, id);
}

/// A batch norm, perhaps a residual sum, and Relu.
bool fuseNorm(Draft& draft, DraftId relu) {
    const Endpoint input = draft.input(relu, 0);
    if (isFusibleNorm(draft, input)) {
        becomeFusedNorm(draft, input.node, relu, std::nullopt);
        return true;
    }
    const std::array terms{draft.input(input.node, 0), draft.input(input.node, 1)};
    if (!isAdd(draft, input.node) || !isLink(draft, input.node) || !haveSameShape(draft, terms[0], terms[1])) {
        return false;
    }
    for (const std::size_t side : {0U, 1U}) {
        // Any other reader of the batch norm could lead to the residual, which would close a cycle.
        if (isFusibleNorm(draft, terms.at(side)) && draft.uses(terms.at(side).node).size() == 1) {
            becomeFusedNorm(draft, terms.at(side).node, relu, terms.at(1 - side));
            return true;
        }
    }
    return false;
}

} // namespace

bool fuseOnGpu(Draft& draft, DraftId id, bool jitIsOn) {
    return draft.op(id) == ops::Relu && !draft.hasControlEdges(id) &&
           ((!jitIsOn && fuseConvolution(draft, id)) || fuseNorm(draft, id));
}

} // namespace jitscope
