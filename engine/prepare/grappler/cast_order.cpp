#include "engine/prepare/grappler/cast_order.h"

#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"
#include "engine/graph/structure/signature.h"
#include "engine/prepare/codes.h"
#include "engine/prepare/grappler/editing.h"

namespace jitscope {
namespace {

constexpr Code rewrite = codes::simplifyArithmetic;

bool moves(OpType op) { return traits::rearrangement.holdsFor(op) || traits::otherMovement.holdsFor(op); }

std::string copyName(const Node& node, DataType type) {
    const std::string typeName = typeEnumName(type);
    return arithmeticName(node,
                          "ReorderCastLikeAndValuePreserving_" + lowered(typeName.substr(typeName.find('_') + 1)));
}

} // namespace

CastOrder::CastOrder(Draft& draft) : m_draft(draft) {
    for (const DraftId id : draft.nodes()) {
        if ((moves(draft.op(id)) || traits::conversion.holdsFor(draft.op(id))) && draft[id].origin.rewrite == rewrite) {
            m_names.insert(draft[id].name);
        }
    }
}

DraftId CastOrder::improve(DraftId id) {
    const DraftId before = m_draft.producer(id, 0);
    const bool castsLast = traits::conversion.holdsFor(m_draft.op(id));
    const DraftId cast = castsLast ? id : before;
    const DraftId mover = castsLast ? before : id;
    if (!moves(m_draft.op(mover)) || !traits::conversion.holdsFor(m_draft.op(cast)) || !m_draft.producer(before, 0) ||
        m_draft.marks(id).preserved || m_draft.marks(before).preserved ||
        m_draft[id].device != m_draft[before].device) {
        return {};
    }
    const DataType from = m_draft[cast].attr(m_draft.op(cast) == ops::Cast ? "SrcT" : "T").asType();
    const DataType to = outputType(m_draft[cast], 0);
    if (byteSize(from) == 0 || byteSize(to) == 0 ||
        (castsLast ? byteSize(to) >= byteSize(from) : byteSize(to) <= byteSize(from))) {
        return {};
    }
    std::string firstName = copyName(m_draft[id], from);
    std::string secondName = copyName(m_draft[before], to);
    if (m_names.contains(firstName) || !m_names.insert(secondName).second) {
        return {};
    }
    m_names.insert(firstName);
    const DataType small = castsLast ? to : from;
    const auto copy = [&](DraftId source, std::string name, Endpoint first) {
        const Node& node = m_draft[source];
        std::vector<Endpoint> inputs = node.inputs;
        inputs.front() = first;
        const DraftId added = m_draft.derive(source, rewrite, std::move(name), node.op, std::move(inputs), node.attrs);
        inheritControls(m_draft, added, source);
        if (source == mover) {
            m_draft.setAttr(added, "T", AttrValue::ofType(small));
        }
        m_draft.supersede(source, Outcome::Kind::Fused, rewrite, added);
        return added;
    };
    const Endpoint source = m_draft.input(before, 0);
    const DraftId first = copy(id, std::move(firstName), source);
    m_draft.setShape(first, small, m_draft.shape(castsLast ? source : Endpoint{id}));
    const DraftId second = copy(before, std::move(secondName), {first});
    m_draft.setInfo(second, Endpoint{id});
    return second;
}

} // namespace jitscope
