#include "engine/graph/structure/signature.h"
#include "engine/prepare/codes.h"
#include "engine/prepare/grappler/editing.h"
#include "engine/prepare/grappler/optimize.h"

#include <algorithm>

namespace jitscope {
namespace {

/// The order that this leaves decides which of two duplicates survives.
void removeDeadNodes(Draft& draft) {
    const std::vector<DraftId> nodes = draft.nodes();
    std::vector<DraftId> stack;
    std::ranges::copy_if(nodes, std::back_inserter(stack), [&](DraftId id) { return draft.marks(id).preserved; });
    if (stack.empty()) {
        return;
    }
    std::ranges::sort(stack, {}, [&](DraftId id) -> const std::string& { return draft[id].name; });
    std::vector<bool> needed(draft.idLimit());
    std::vector<DraftId> order;
    order.reserve(nodes.size());
    while (!stack.empty()) {
        const DraftId id = stack.back();
        stack.pop_back();
        if (!needed[id.index()]) {
            needed[id.index()] = true;
            order.push_back(id);
            draft.forEachProducer(id, [&](DraftId producer) { stack.push_back(producer); });
        }
    }
    for (const DraftId id : nodes) {
        if (!needed[id.index()]) {
            draft.remove(id, Outcome::Kind::Pruned, codes::deadNodes);
        }
    }
    std::ranges::reverse(order);
    draft.setOrder(std::move(order));
}

/// An IdentityN needs only the tensors that are read from it. A custom gradient leaves such a node.
bool dropUnreadInputs(Draft& draft, DraftId id) {
    const Node& node = draft[id];
    const std::vector<DataType>& types = node.attr("T").asList().types;
    if (draft.marks(id).preserved || draft.controlUseCount(id) > 0 || types.size() != node.inputs.size()) {
        return false;
    }
    std::vector<Endpoint> newPorts(types.size());
    for (const Draft::Use use : draft.uses(id)) {
        if (static_cast<std::size_t>(draft.portOf(use)) < types.size()) {
            newPorts[static_cast<std::size_t>(draft.portOf(use))].node = id;
        }
    }
    std::vector<Endpoint> inputs;
    AttrList keptTypes;
    for (std::size_t i = 0; i < types.size(); ++i) {
        if (newPorts[i].node) {
            newPorts[i].port = static_cast<int>(inputs.size());
            inputs.push_back(node.inputs[i]);
            keptTypes.types.push_back(types[i]);
        }
    }
    if (inputs.size() == types.size() || inputs.empty()) {
        return false;
    }
    draft.setInfo(id, inputs.front());
    draft.setInputs(id, std::move(inputs));
    draft.setAttr(id, "T", AttrValue::ofList(std::move(keptTypes)));
    draft.moveDataUses(id, newPorts);
    return true;
}

/// Of a node with one input.
bool onlyPassesOn(const Draft& draft, DraftId id) {
    const OpType op = draft.op(id);
    if (draft.def(id).family == OpFamily::Identity || op == ops::IdentityN) {
        return !draft.hasControlEdges(id) && !draft[draft.producer(id, 0)].is(OpFamily::Switch) &&
               std::ranges::none_of(draft.uses(id),
                                    [&](Draft::Use use) { return draft[use.consumer].is(OpFamily::Merge); });
    }
    // Waiting for a switch itself is not the same as waiting for one of its outputs.
    return isOneOf(op, {ops::StopGradient, ops::PreventGradient, ops::AddN}) &&
           (draft.controlUseCount(id) == 0 || !draft[draft.producer(id, 0)].is(OpFamily::Switch));
}

bool canBypass(const Draft& draft, DraftId id) {
    const Node& node = draft[id];
    if (draft.marks(id).preserved || draft.inputCount(id) > 1) {
        return false;
    }
    if (draft.inputCount(id) == 0) {
        return draft.controlInputCount(id) == 0 && draft.dataUseCount(id) == 0 &&
               (node.op == ops::NoOp || node.op == ops::Const);
    }
    const std::size_t inputs = 1 + draft.controlInputCount(id);
    const std::size_t outputs = draft.uses(id).size();
    if (!onlyPassesOn(draft, id) || inputs * outputs > inputs + outputs) {
        return false;
    }
    const Node& producer = draft[node.inputs.front().node];
    const auto isCallByName = [&](Draft::Use use) { return draft[use.consumer].is(OpFamily::FunctionCall); };
    return producer.device == node.device && !producer.is(OpFamily::FunctionCall) && producer.def->isRegistered &&
           !isReference(outputType(producer, node.inputs.front().port)) &&
           std::ranges::none_of(draft.uses(id), isCallByName);
}

void bypass(Draft& draft, DraftId id) {
    const Endpoint input = draft.input(id, 0);
    if (!draft[id].controlInputs.empty()) {
        for (const DraftId consumer : draft.consumers(id)) {
            inheritControls(draft, consumer, id);
        }
    }
    draft.moveUses({id}, input);
    draft.moveControlUses(id, input.node);
    draft.remove(id, Outcome::Kind::Bypassed, codes::passThrough, input.node);
}

} // namespace

void pruneModel(Draft& draft) {
    removeDeadNodes(draft);
    bool droppedInputs = false;
    for (const DraftId id : draft.nodes()) {
        droppedInputs = (draft.def(id).type == ops::IdentityN && dropUnreadInputs(draft, id)) || droppedInputs;
    }
    if (droppedInputs) {
        removeDeadNodes(draft);
    }
    // All are judged before any goes.
    std::vector<DraftId> trivial = draft.nodes();
    std::erase_if(trivial, [&](DraftId id) { return !canBypass(draft, id); });
    for (const DraftId id : trivial) {
        bypass(draft, id);
    }
    draft.dropRepeatedControls();
}

} // namespace jitscope
