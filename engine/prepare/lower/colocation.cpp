#include "engine/prepare/lower/colocation.h"

#include "engine/graph/structure/signature.h"
#include "engine/prepare/lower/placement.h"

#include <algorithm>
#include <unordered_map>

namespace jitscope {
namespace {

/// A GPU has no kernel that makes a variable of these types, so loading leaves one on the host.
bool usesHostVariable(const Node& node) {
    const DataType type = node.attr("dtype").asType();
    return node.def->resource == ResourceKind::Variable && (type == DataType::Int32 || type == DataType::String);
}

Colocation alone(const Node& node, const std::string* request, const Machine& machine) {
    const bool makesResource = node.inputs.empty() && outputType(node, 0) == DataType::Resource;
    Colocation group{.request = request, .isFirm = node.is(OpFamily::Arg) || (makesResource && request != nullptr)};
    if (machine.target == Target::Gpu) {
        group.fitsHost = machine.host().canRun(node);
        group.fitsGpu = machine.defaultDevice().canRun(node) && !usesHostVariable(node);
        group.prefersHost = machine.defaultDevice().isSecondChoiceFor(node);
    }
    return group;
}

} // namespace

Colocations::Colocations(const Draft& draft, const IdVector<DraftId, const std::string*>& requests)
    : m_draft(draft), m_nodes(draft.nodes()), m_parents(draft.idLimit()), m_groups(draft.idLimit()) {
    for (const DraftId id : m_nodes) {
        m_groups[id] = alone(draft[id], requests[id], draft.machine());
    }
    keepStringListsOnHost();
    std::ranges::for_each(m_nodes, [&](DraftId id) { tieResources(id); });
    tieByName();
    for (const DraftId id : m_nodes) {
        if (draft.marks(id).colocated && draft.producer(id, 0)) {
            tie(draft.producer(id, 0), id, Tie::Wish);
        }
    }
}

DraftId Colocations::leaderOf(DraftId id) {
    while (const DraftId parent = m_parents[id]) {
        if (m_parents[parent]) {
            m_parents[id] = m_parents[parent];
        }
        id = parent;
    }
    return id;
}

void Colocations::tie(DraftId source, DraftId follower, Tie kind) {
    source = leaderOf(source);
    follower = leaderOf(follower);
    const Colocation first = m_groups[source];
    const Colocation second = m_groups[follower];
    const bool clash = first.request != nullptr && second.request != nullptr && first.request != second.request;
    Colocation both{.request = first.request != nullptr ? first.request : second.request,
                    .isFirm = first.isFirm || second.isFirm,
                    .fitsHost = first.fitsHost && second.fitsHost,
                    .fitsGpu = first.fitsGpu && second.fitsGpu,
                    .prefersHost = first.prefersHost || second.prefersHost};
    // Soft placement passes over a wish that cannot be met.
    const bool isImpossible = (clash && first.isFirm && second.isFirm) || (!both.fitsHost && !both.fitsGpu);
    if (source == follower || (kind == Tie::Wish && isImpossible)) {
        return;
    }
    if (both.isFirm) {
        both.request = first.isFirm ? first.request : second.request;
    } else if (clash && kind == Tie::Wish) {
        both.request = nullptr;
    }
    m_parents[follower] = source;
    m_groups[source] = both;
}

void Colocations::tieResources(DraftId id) {
    // A call can take resources from several devices.
    if (m_draft[id].is(OpFamily::PartitionedCall)) {
        return;
    }
    for (const Endpoint input : m_draft[id].inputs) {
        const DataType type = outputType(m_draft[input.node], input.port);
        if (input.node && (type == DataType::Resource || isReference(type))) {
            tie(input.node, id, Tie::Resource);
        }
    }
}

/// Ties each node to the first node of a name that it asks for. Where there is none, those that ask go together.
void Colocations::tieByName() {
    // Only the names asked for are indexed, since they are few.
    std::unordered_map<std::string_view, DraftId> anchors;
    std::vector<std::pair<DraftId, std::string_view>> requests;
    for (const DraftId id : m_nodes) {
        for (const std::string_view group : m_draft[id].attrs["_class"].asList().strings) {
            if (group.starts_with(colocationPrefix)) {
                requests.emplace_back(id, group.substr(colocationPrefix.size()));
                anchors.try_emplace(requests.back().second);
            }
        }
    }
    for (const DraftId id : m_nodes) {
        if (const auto wanted = anchors.find(m_draft[id].name); wanted != anchors.end() && !wanted->second) {
            wanted->second = id;
        }
    }
    for (const auto& [id, name] : requests) {
        DraftId& anchor = anchors.at(name);
        anchor = anchor ? anchor : id;
        tie(anchor, id, Tie::Wish);
    }
}

/// A list of strings cannot be copied to a GPU, though the nodes that pass it on have kernels there.
void Colocations::keepStringListsOnHost() {
    std::vector<DraftId> stack;
    std::ranges::copy_if(m_nodes, std::back_inserter(stack),
                         [&](DraftId id) { return m_draft[id].attrs["element_dtype"].asType() == DataType::String; });
    std::vector<bool> seen(m_draft.idLimit());
    while (!stack.empty()) {
        const DraftId id = stack.back();
        stack.pop_back();
        for (const Draft::Use use : m_draft.uses(id)) {
            if (!seen[use.consumer.index()] && outputType(m_draft[id], m_draft.portOf(use)) == DataType::Variant) {
                seen[use.consumer.index()] = true;
                m_groups[use.consumer].fitsGpu = false;
                stack.push_back(use.consumer);
            }
        }
    }
}

} // namespace jitscope
