#include "engine/graph/ops/traits.h"
#include "engine/prepare/codes.h"
#include "engine/prepare/grappler/editing.h"
#include "engine/prepare/grappler/optimize.h"

namespace jitscope {
namespace {

constexpr Code rewrite = codes::simplifyArithmetic;

/// embedding_lookup_sparse gathers each row once and then picks among those. The reduction can pick from the table.
bool readTableDirectly(Draft& draft, DraftId id) {
    const DraftId gather = draft.producer(id, 0);
    const DraftId unique = draft.producer(gather, 1);
    const OpType op = draft.op(gather);
    if (!isOneOf(op, {ops::Gather, ops::GatherV2, ops::ResourceGather}) || draft.marks(gather).preserved ||
        (op == ops::GatherV2 && uniformValue(draft, draft.producer(gather, 2)) != 0) ||
        draft[gather].attr("batch_dims").asInt() != 0 || draft[gather].device != draft[id].device ||
        draft.op(unique) != ops::Unique || draft.marks(unique).preserved ||
        draft.input(gather, 1) != Endpoint{unique} || draft.input(id, 1) != Endpoint{unique, 1} ||
        draft[unique].device != draft[gather].device) {
        return false;
    }
    Endpoint table = draft.input(gather, 0);
    if (op == ops::ResourceGather) {
        table = {draft.derive(gather, rewrite, arithmeticName(draft[id], "SimplifyEmbeddingLookupStage_ReadVar"),
                              ops::ReadVariableOp, {table}, AttrMap({{"dtype", draft[gather].attr("dtype")}}))};
        inheritControls(draft, table.node, gather);
    }
    draft.setInput(id, 0, table);
    draft.setInput(id, 1, draft.input(unique, 0));
    draft.setAttr(id, "Tidx", draft[unique].attr("T"));
    draft.supersede(gather, Outcome::Kind::Fused, rewrite, id);
    draft.supersede(unique, Outcome::Kind::Fused, rewrite, id);
    return true;
}

/// The kernels take indices of either width.
bool dropCast(Draft& draft, DraftId id, std::size_t input, const char* typeName) {
    const DraftId cast = draft.producer(id, input);
    const AttrValue& from = draft[cast].attr("SrcT");
    if (draft.op(cast) != ops::Cast || draft.marks(cast).fed ||
        (from.asType() != DataType::Int32 && from.asType() != DataType::Int64)) {
        return false;
    }
    draft.setInput(id, input, draft.input(cast, 0));
    draft.setAttr(id, typeName, from);
    inheritControls(draft, id, cast);
    return true;
}

} // namespace

DraftId simplifySegmentReduction(Draft& draft, DraftId id) {
    if (!traits::sparseSegmentReduction.holdsFor(draft.op(id)) || draft.marks(id).preserved) {
        return {};
    }
    const bool changed =
        readTableDirectly(draft, id) || dropCast(draft, id, 1, "Tidx") || dropCast(draft, id, 2, "Tsegmentids");
    return changed ? id : DraftId();
}

} // namespace jitscope
