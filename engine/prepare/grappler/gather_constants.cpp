#include "engine/graph/basics/text.h"
#include "engine/prepare/codes.h"
#include "engine/prepare/grappler/editing.h"
#include "engine/prepare/grappler/optimize.h"

#include <algorithm>

namespace jitscope {
namespace {

/// A node like `id` with other operands. `rest` are its inputs that are no operands.
Endpoint addPart(Draft& draft, DraftId id, std::size_t number, std::vector<Endpoint> operands,
                 std::span<const Endpoint> rest) {
    const Node& node = draft[id];
    const auto count = std::ssize(operands);
    operands.insert(operands.end(), rest.begin(), rest.end());
    const DraftId part =
        draft.derive(id, codes::simplifyOps, concat("ConstantFolding/", node.name, "_partial_split_", number), node.op,
                     std::move(operands), node.attrs);
    draft.setAttr(part, "N", AttrValue::ofInt(count));
    return {part};
}

} // namespace

bool gatherConstants(Draft& draft, DraftId id) {
    const bool joins = draft.op(id) == ops::ConcatV2;
    const std::size_t restCount = joins ? 1 : 0;
    if ((!joins && draft.op(id) != ops::AddN) || draft.inputCount(id) < 3 + restCount || draft.marks(id).fed ||
        draft[id].name.find("_partial_split_") != std::string::npos) {
        return false;
    }
    const std::vector<Endpoint> inputs = draft[id].inputs;
    const std::span<const Endpoint> operands = std::span(inputs).first(inputs.size() - restCount);
    const std::span<const Endpoint> rest = std::span(inputs).last(restCount);
    const auto isFixed = [&](Endpoint input) { return isConstant(draft, input.node); };
    if (std::ranges::all_of(operands, isFixed) || std::ranges::count_if(operands, isFixed) < 2 ||
        !std::ranges::all_of(rest, isFixed)) {
        return false;
    }
    std::vector<Endpoint> kept;
    if (joins) {
        // Only neighbours can be joined.
        for (auto first = operands.begin(); first != operands.end();) {
            const auto last = std::max(std::find_if_not(first, operands.end(), isFixed), first + 1);
            const auto position = static_cast<std::size_t>(first - operands.begin());
            kept.push_back(last - first > 1 ? addPart(draft, id, position, {first, last}, rest) : *first);
            first = last;
        }
    } else {
        std::vector<Endpoint> constants;
        std::ranges::partition_copy(operands, std::back_inserter(constants), std::back_inserter(kept), isFixed);
        const std::size_t count = constants.size();
        kept.push_back(addPart(draft, id, count, std::move(constants), rest));
    }
    if (kept.size() == operands.size()) {
        return false;
    }
    draft.setAttr(id, "N", AttrValue::ofInt(std::ssize(kept)));
    kept.insert(kept.end(), rest.begin(), rest.end());
    draft.setInputs(id, std::move(kept));
    return true;
}

} // namespace jitscope
