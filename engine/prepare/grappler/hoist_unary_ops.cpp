#include "engine/graph/structure/signature.h"
#include "engine/prepare/codes.h"
#include "engine/prepare/grappler/editing.h"
#include "engine/prepare/grappler/optimize.h"

#include <algorithm>
#include <set>

namespace jitscope {
namespace {

constexpr Code rewrite = codes::simplifyArithmetic;

/// Whether the nodes apply one function, so that one of them can do it for all.
bool areAlike(const Draft& draft, std::span<const DraftId> ids) {
    const Node& first = draft[ids.front()];
    return std::ranges::all_of(ids, [&](DraftId id) {
        const Node& node = draft[id];
        // A Relu is left to be fused with what comes before it.
        const Node& before = draft[draft.producer(id, 0)];
        const bool wouldBeFused =
            isOneOf(node.op, {ops::Relu, ops::Relu6}) && (before.op == ops::BiasAdd || isBatchNorm(before));
        return node.op == first.op && isUnaryElementwise(node) && !wouldBeFused && node.device == first.device &&
               outputType(node, 0) == typeAttr(node) && !draft.marks(id).preserved && draft.uses(id).size() == 1 &&
               draft.controlUseCount(id) == 0;
    });
}

bool hoistOutOfConcatenation(Draft& draft, DraftId id) {
    std::vector<DraftId> parts;
    for (std::size_t i = 0; i + 1 < draft.inputCount(id); ++i) {
        parts.push_back(draft.producer(id, i));
    }
    if (parts.size() < 2 || !areAlike(draft, parts) || std::set(parts.begin(), parts.end()).size() < parts.size()) {
        return false;
    }
    for (std::size_t i = 0; i < parts.size(); ++i) {
        draft.setInput(id, i, draft.input(parts[i], 0));
        inheritControls(draft, id, parts[i]);
        draft.setControls(parts[i], {});
        if (i > 0) {
            draft.supersede(parts[i], Outcome::Kind::Fused, rewrite, parts.front());
        }
    }
    draft.moveUses({id}, {parts.front()});
    draft.setInput(parts.front(), 0, {id});
    draft.setInfo(parts.front(), Endpoint{id});
    return true;
}

bool hoistIntoSplit(Draft& draft, DraftId id) {
    const std::size_t valueInput = draft.op(id) == ops::Split ? 1 : 0;
    const std::vector<DraftId> parts = draft.consumers(id);
    const auto hasControls = [&](DraftId each) { return draft.controlInputCount(each) > 0; };
    if (parts.size() < 2 || draft.controlUseCount(id) > 0 || !draft.producer(id, valueInput) ||
        !areAlike(draft, parts) || std::ranges::any_of(parts, hasControls)) {
        return false;
    }
    const Node& first = draft[parts.front()];
    const Endpoint whole = draft.input(id, valueInput);
    const DraftId hoisted = draft.derive(parts.front(), rewrite, arithmeticName(first, "_" + draft[id].name), first.op,
                                         {whole}, first.attrs);
    draft.setInfo(hoisted, whole);
    draft.setInput(id, valueInput, {hoisted});
    for (const DraftId part : parts) {
        draft.moveUses({part}, draft.input(part, 0));
        draft.remove(part, Outcome::Kind::Fused, rewrite, hoisted);
    }
    return true;
}

} // namespace

DraftId hoistUnaryOps(Draft& draft, DraftId id) {
    const bool joins = draft.op(id) == ops::ConcatV2;
    if ((!joins && !isOneOf(draft.op(id), {ops::Split, ops::SplitV})) || draft.marks(id).preserved) {
        return {};
    }
    return (joins ? hoistOutOfConcatenation(draft, id) : hoistIntoSplit(draft, id)) ? id : DraftId();
}

} // namespace jitscope
