#include "engine/prepare/codes.h"
#include "engine/prepare/grappler/editing.h"
#include "engine/prepare/grappler/optimize.h"
#include "engine/prepare/grappler/smooth_activations.h"

namespace jitscope {
namespace {

constexpr Code rewrite = codes::fuseOnednn;

bool fuseSmoothActivation(Draft& draft, DraftId id) {
    const std::optional<SmoothActivation> smooth = matchSmoothActivation(draft, id);
    if (!smooth || (smooth->name != "_MklSwish" && smooth->name != "Mish")) {
        return false;
    }
    draft.become(id, rewrite, smooth->name == "Mish" ? ops::_MklFusedMish : ops::_MklSwish,
                 typeAttrs(DataType::Float32));
    draft.setInputs(id, {smooth->input});
    draft.note(id, Outcome::Kind::Fused, rewrite);
    for (const DraftId inner : smooth->inner) {
        draft.remove(inner, Outcome::Kind::Fused, rewrite, id);
    }
    return true;
}

/// The batch norm takes the activation in, and an Identity keeps the activation's name.
bool fuseNormAndRelu(Draft& draft, DraftId id) {
    const Endpoint input = draft.input(id, 0);
    const Node& norm = draft[input.node];
    if (draft[id].op != ops::Relu || !isBatchNorm(norm) || input.port != 0 || draft.useCount(input) != 1 ||
        draft.hasControlEdges(id) || draft.hasControlEdges(input.node) || draft.marks(input.node).preserved) {
        return false;
    }
    AttrMap attrs({{"T", norm.attr("T")},
                   {"U", AttrValue::ofType(DataType::Float32)},
                   {"activation_mode", AttrValue::ofString("Relu")},
                   {"num_side_inputs", AttrValue::ofInt(0)}});
    for (const char* name : {"data_format", "epsilon", "exponential_avg_factor", "is_training"}) {
        attrs.set(name, norm.attr(name));
    }
    draft.become(input.node, rewrite, ops::_FusedBatchNormEx, std::move(attrs));
    draft.note(input.node, Outcome::Kind::Fused, rewrite);
    draft.become(id, rewrite, ops::Identity, typeAttrs(DataType::Float32));
    draft.supersede(id, Outcome::Kind::Fused, rewrite, input.node);
    return true;
}

} // namespace

bool fuseForOnednn(Draft& draft, DraftId id) {
    return typeAttr(draft[id]) == DataType::Float32 && draft.deviceOf(id).fuses(Fusion::MoreActivations) &&
           (fuseSmoothActivation(draft, id) || fuseNormAndRelu(draft, id));
}

} // namespace jitscope
