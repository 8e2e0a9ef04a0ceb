#include "engine/prepare/lower/lowering.h"

#include "engine/graph/basics/text.h"
#include "engine/graph/structure/fanout.h"
#include "engine/graph/structure/load_order.h"
#include "engine/graph/structure/look_ahead.h"
#include "engine/graph/structure/signature.h"
#include "engine/graph/xla_marks.h"
#include "engine/prepare/codes.h"
#include "engine/prepare/lower/frames.h"

#include <algorithm>

namespace jitscope {
namespace {

bool isCall(const Node& node) { return node.is(OpFamily::PartitionedCall) || node.is(OpFamily::FunctionCall); }

bool mayInline(const Function& function) {
    return !function.attrs["_noinline"].isTrue() && !function.attrs["api_implements"];
}

/// A damaged file can call a function with the wrong number of tensors. Such a node stays as it is.
bool fits(const Node& node, const Body& body) {
    const std::size_t results = body.role == "cond" ? 1 : static_cast<std::size_t>(outputCount(node));
    return node.inputs.size() == body.args.size() + static_cast<std::size_t>(body.firstInput) &&
           body.results.size() == results && (body.role != "body" || (results == body.args.size() && results > 0));
}

Remains remainsOf(const Draft::Marks& marks, Opener opener, bool isCallNode) {
    if (opener == Opener::Session || marks.fetched || marks.fed) {
        return Remains::Fetchable;
    }
    return opener == Opener::Grappler && isCallNode && !marks.preserved ? Remains::Nothing : Remains::Target;
}

} // namespace

bool mustCompile(const Node& node) { return node.attrs[paintAttrs::mustCompile].isTrue(); }

Lowering::Lowering(Draft& draft, const WrittenGraph& written, bool recordsShapes)
    : m_draft(draft), m_written(written), m_recordsShapes(recordsShapes), m_loadOrders(written.bodies.size()) {
    std::vector<bool> listed(written.graph.size());
    for (const WrittenId id : loadOrder(written.graph)) {
        m_loadOrders[written.bodyOf[id]].push_back(id);
        listed[id.index()] = true;
    }
    for (const WrittenId id : written.graph.ids()) {
        if (!listed[id.index()]) {
            m_loadOrders[written.bodyOf[id]].push_back(id);
            m_entryHasCycle = m_entryHasCycle || written.bodyOf[id] == WrittenGraph::entry;
        }
    }
}

void Lowering::copyNode(WrittenId written, std::string name) {
    const Node& node = m_written.graph[written];
    const DraftId id = m_draft.add(
        {.name = std::move(name), .op = node.op, .device = node.device, .attrs = node.attrs, .origin = node.origin});
    m_draft.adopt(written, id);
    m_draft.marks(id).recordsShapes =
        m_recordsShapes && m_written.enclosingCall(written) && node.attrs["_output_shapes"];
}

void Lowering::copyEdges(WrittenId written) {
    const Node& node = m_written.graph[written];
    const DraftId id = m_draft.standInFor(written);
    std::vector<Endpoint> inputs = node.inputs;
    for (Endpoint& input : inputs) {
        input.node = m_draft.standInFor(input.node);
    }
    m_draft.setInputs(id, std::move(inputs));
    for (const WrittenId control : node.controlInputs) {
        m_draft.addControl(id, m_draft.standInFor(control));
    }
}

bool Lowering::copyEntry() {
    m_draft.reserve(2 * m_written.graph.size());
    const std::vector<WrittenId>& order = m_loadOrders[WrittenGraph::entry];
    // Up to the first edge that points back, a node gets its edges while it is still in the cache.
    std::size_t linked = 0;
    visitLookingAhead(m_written.graph, order, [&](WrittenId id) {
        copyNode(id, m_written.graph[id].name);
        bool canLink = order[linked] == id;
        forEachProducer(m_written.graph[id], [&](WrittenId from) { canLink = canLink && m_draft.standInFor(from); });
        if (canLink) {
            copyEdges(order[linked++]);
        }
    });
    for (const WrittenId id : std::span(order).subspan(linked)) {
        copyEdges(id);
    }
    return !m_entryHasCycle;
}

std::vector<BodyId> Lowering::bodiesToOpen(DraftId id, Opener opener) const {
    const OpFamily family = m_draft.def(id).family;
    const bool isControlFlow = family == OpFamily::If || family == OpFamily::Case || family == OpFamily::While;
    if (!isControlFlow && family != OpFamily::PartitionedCall && family != OpFamily::FunctionCall) {
        return {};
    }
    const Node& node = m_draft[id];
    if (const auto added = m_addedCalls.find(id); added != m_addedCalls.end()) {
        return {added->second};
    }
    if (mustCompile(node) || !node.attrs[paintAttrs::region].asString().empty() ||
        !node.attrs["_tpu_replicate"].asString().empty() || m_draft.standInFor(node.origin.written) != id ||
        (isControlFlow ? !node.attrs["_lower_using_switch_merge"].isTrue() : opener == Opener::Session)) {
        return {};
    }
    std::vector<BodyId> bodies = m_written.bodiesOf(node.origin.written);
    const bool canOpen = std::ranges::all_of(bodies, [&](BodyId body) {
        const Function* function = m_draft.library().findFunction(m_written.bodies[body].function.name);
        return fits(node, m_written.bodies[body]) && (isControlFlow || mayInline(*function));
    });
    return canOpen ? bodies : std::vector<BodyId>();
}

/// Grappler makes the body of a function that touches resources wait for all of its arguments.
void Lowering::makeStrict(DraftId id) {
    const Node& node = m_draft[id];
    const auto isLoopConstant = [&](Endpoint input) {
        return m_draft[input.node].is(OpFamily::Enter) && m_draft[input.node].attr("is_constant").isTrue();
    };
    if ((node.controlInputs.empty() && hasInputOfType(node, DataType::Resource)) ||
        std::ranges::any_of(node.inputs, isLoopConstant)) {
        for (const Endpoint input : node.inputs) {
            if (m_draft[input.node].op != ops::Placeholder) {
                m_draft.addControl(id, input.node);
            }
        }
    }
}

bool Lowering::openAll(Opener opener, const Job& job) {
    m_nameCounter = 0;
    std::vector<DraftId> queue = m_draft.nodes();
    std::optional<IdVector<DraftId, DraftId>> anchors;
    for (std::size_t next = 0; next < queue.size(); ++next) {
        const DraftId id = queue[next];
        const std::vector<BodyId> bodies = bodiesToOpen(id, opener);
        if (bodies.empty()) {
            continue;
        }
        job.throwIfStopped();
        if (!anchors) {
            anchors = frameAnchors(m_draft);
        }
        const Node& node = m_draft[id];
        if (opener == Opener::Grappler) {
            makeStrict(id);
        }
        // Without a control input, the constants of a body would land outside the loop around its call.
        if (node.controlInputs.empty() && anchors->contains(id)) {
            m_draft.addControl(id, (*anchors)[id]);
        }
        const std::size_t firstNew = m_draft.idLimit();
        const Remains remains = remainsOf(m_draft.marks(id), opener, isCall(node));
        if (isCall(node)) {
            inlineCall(id, bodies.front(), remains);
        } else if (node.is(OpFamily::While)) {
            lowerWhile(id, bodies.front(), bodies.back(), remains);
        } else {
            lowerBranches(id, bodies, remains);
        }
        for (std::size_t added = firstNew; added < m_draft.idLimit(); ++added) {
            queue.emplace_back(added);
        }
    }
    return anchors.has_value();
}

std::string Lowering::newName(std::string_view prefix) { return concat(prefix, "/_", m_nameCounter++); }

DraftId Lowering::addCall(DraftId source, Code rewrite, std::string name, BodyId body, std::vector<Endpoint> inputs) {
    const auto typesOf = [&](const std::vector<WrittenId>& ids) {
        AttrList list;
        std::ranges::transform(ids, std::back_inserter(list.types), [&](WrittenId id) { return typeOf(id); });
        return AttrValue::ofList(std::move(list));
    };
    const Body& called = m_written.bodies[body];
    const DraftId call = m_draft.derive(source, rewrite, std::move(name), ops::PartitionedCall, std::move(inputs),
                                        AttrMap({{"Tin", typesOf(called.args)}, {"Tout", typesOf(called.results)}}));
    m_addedCalls.emplace(call, body);
    return call;
}

DraftId Lowering::addRelay(DraftId source, Code rewrite, std::string name, OpType op, std::vector<Endpoint> inputs,
                           DataType type) {
    return m_draft.derive(source, rewrite, std::move(name), op, std::move(inputs), typeAttrs(type));
}

void Lowering::replace(DraftId node, Code rewrite, const std::vector<Endpoint>& outputs, DraftId done,
                       Remains remains) {
    const Draft::Marks marks = m_draft.marks(node);
    // The consumers of a fed tensor must still be found under its name.
    if (!marks.fed) {
        m_draft.moveDataUses(node, outputs);
    }
    m_draft.moveControlUses(node, done);
    if (remains == Remains::Nothing) {
        m_draft.remove(node, Outcome::Kind::Inlined, rewrite);
        return;
    }
    const bool isFetchable = remains == Remains::Fetchable && !outputs.empty();
    const AttrMap types({{"T", AttrValue::ofList({.types = outputTypes(m_draft[node])})}});
    m_draft.become(node, rewrite, isFetchable ? ops::IdentityN : ops::NoOp, isFetchable ? types : AttrMap());
    m_draft.setInputs(node, isFetchable ? outputs : std::vector<Endpoint>());
    m_draft.setControls(node, {done});
    m_draft.marks(node).recordsShapes = false;
    m_draft.note(node, Outcome::Kind::Inlined, rewrite);
    m_draft.moveToEnd(node);
}

} // namespace jitscope
