#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"
#include "engine/prepare/codes.h"
#include "engine/prepare/grappler/editing.h"
#include "engine/prepare/grappler/optimize.h"

#include <algorithm>

namespace jitscope {
namespace {

bool isComposable(const Draft& draft, DraftId id) {
    const Node& node = draft[id];
    if (draft.inputCount(id) != 1 || draft.marks(id).preserved || draft.marks(id).regrouped ||
        draft.hasControlEdges(id) ||
        !(traits::composableWhenWide.holdsFor(draft.op(id)) || traits::composable.holdsFor(draft.op(id)))) {
        return false;
    }
    const DataType type = typeAttr(node);
    const bool isWide = type == DataType::Float32 || type == DataType::Float64;
    return ((isWide && node.is(traits::composableWhenWide)) ||
            ((isWide || type == DataType::Float16) && node.is(traits::composable))) &&
           draft.deviceOf(id).fuses(Fusion::UnaryChains);
}

} // namespace

DraftId composeUnaryOps(Draft& draft, DraftId id) {
    if (!isComposable(draft, id)) {
        return {};
    }
    std::vector<DraftId> chain{id};
    for (DraftId next = draft.producer(id, 0); draft.uses(next).size() == 1 && isComposable(draft, next);
         next = draft.producer(next, 0)) {
        chain.push_back(next);
    }
    if (chain.size() == 1) {
        return {};
    }
    AttrList names;
    std::transform(chain.rbegin(), chain.rend(), std::back_inserter(names.strings),
                   [&](DraftId each) { return draft[each].op.name(); });
    const DraftId composition =
        draft.derive(id, codes::composeUnaryOps, draft[id].name + "/unary_ops_composition", ops::_UnaryOpsComposition,
                     {draft.input(chain.back(), 0)},
                     AttrMap({{"T", draft[id].attr("T")}, {"op_names", AttrValue::ofList(std::move(names))}}));
    draft.setInfo(composition, Endpoint{id});
    for (const DraftId each : chain) {
        draft.supersede(each, Outcome::Kind::Fused, codes::composeUnaryOps, composition);
        draft.marks(each).regrouped = true;
    }
    return composition;
}

} // namespace jitscope
