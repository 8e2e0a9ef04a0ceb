#include "engine/cluster/groups.h"

#include "engine/cluster/codes.h"
#include "engine/cluster/node_rules.h"
#include "engine/graph/xla_marks.h"

#include <algorithm>
#include <unordered_map>

namespace jitscope::cluster {
namespace {

bool isCounter(const Graph& graph, const Node& node) {
    if (node.def->access != ResourceAccess::Modify ||
        (node.op != "AssignAddVariableOp" && node.op != "AssignSubVariableOp") ||
        !isInteger(node.attrs["dtype"].asType()) || node.inputs.size() < 2 || !node.inputs[1].node) {
        return false;
    }
    const Node& step = graph[node.inputs[1].node];
    return step.is(OpFamily::Constant) && step.attrs["value"].asTensor().shape.dims.empty();
}

Group::Role roleOf(const NumberedGraph& graph, VertexId id) {
    const Node& node = graph[id];
    if (isShapeOp(node)) {
        return Group::Role::ShapeOp;
    }
    const std::span<const Edge> outgoing = graph.topology.outgoing(id);
    if (outgoing.size() == 1 && outgoing[0].to == sink && node.op == "NoOp") {
        return Group::Role::FinalNoOp;
    }
    return isCounter(graph.graph, node) ? Group::Role::Counter : Group::Role::Plain;
}

VertexId rootOf(const PerVertex<VertexId>& parent, VertexId id) {
    while (parent[id]) {
        id = parent[id];
    }
    return id;
}

} // namespace

Groups::Groups(const NumberedGraph& graph, const Facts& facts, CycleGraph cycles, const ClusterOptions& options)
    : m_cycles(std::move(cycles)), m_groups(m_cycles.size()), m_parent(m_cycles.size()), m_homeOfRoot(m_cycles.size()),
      m_devices(facts.placement.devices), m_maxSize(options.flags.maxClusterSize),
      m_isLegacy(options.rules == Rules::Legacy) {
    PerVertex<ResourceOrder> resources = orderResourceUse(graph.topology, facts.access);
    std::unordered_map<std::string_view, ScopeNameId> scopeIds;
    const std::string_view scopeAttr = facts.placement.jitIsOn ? "_XlaInternalScope" : paintAttrs::scope;
    for (const VertexId id : graph.topology.ids()) {
        if (facts.candidacy[id].rejection) {
            continue;
        }
        using enum OpFamily;
        const Node& node = graph[id];
        // With one device, where a resource lives cannot matter.
        const bool holdsResource = m_devices.size() > 1 && touchesResource(node);
        m_groups[id] = {.size = 1,
                        .weight = node.is(Identity) || node.is(Constant) ? 0 : 1,
                        .role = roleOf(graph, id),
                        .hasControlFlow = node.is(If) || node.is(While),
                        .isRequested = facts.candidacy[id].isRequested,
                        .aliveWhen = facts.deadness.termOf[id],
                        .devices = DeviceSet(facts.placement.deviceOf[id], facts.placement[id].kind, holdsResource),
                        .resources = std::move(resources[id])};
        if (const std::string& scope = node.attrs[scopeAttr].asString(); !scope.empty()) {
            ScopeNameId& known = scopeIds[scope];
            known = known ? known : m_scopeNames.add(scope);
            m_groups[id].scope = known;
        }
    }
}

VertexId Groups::homeOf(VertexId id) const {
    const VertexId root = rootOf(m_parent, id);
    return m_homeOfRoot[root] ? m_homeOfRoot[root] : root;
}

std::string Groups::scopeName(VertexId home) const {
    return m_groups[home].scope ? m_scopeNames[m_groups[home].scope] : std::string();
}

Code Groups::obstacle(VertexId producer, VertexId consumer) const {
    const Group& first = m_groups[producer];
    const Group& second = m_groups[consumer];
    const bool hasSeveralDevices = m_devices.size() > 1;
    if (first.aliveWhen != second.aliveWhen) {
        return codes::deadnessMismatch;
    }
    if (hasSeveralDevices && !first.devices.isCompatibleWith(second.devices)) {
        return codes::deviceMismatch;
    }
    if (first.scope && second.scope && first.scope != second.scope) {
        return codes::scopeMismatch;
    }
    if (m_isLegacy && first.role == Group::Role::ShapeOp) {
        return codes::shapeOpFirst;
    }
    if (first.size + second.size > m_maxSize) {
        return codes::maxClusterSize;
    }
    if (hasSeveralDevices && waitsOnOtherDevice(producer, consumer)) {
        return codes::crossDeviceDependency;
    }
    if (m_isLegacy && isWantedByNeither(consumer)) {
        return codes::neitherRequested;
    }
    return first.resources.mustPrecede(second.resources) ? codes::resourceHazard : Code();
}

bool Groups::waitsOnOtherDevice(VertexId producer, VertexId consumer) const {
    return std::ranges::any_of(m_cycles.predecessors(consumer), [&](CycleGraph::Link link) {
        const Group& other = m_groups[link.other];
        return other.size > 0 && (!other.devices.isCompatibleWith(m_groups[consumer].devices) ||
                                  !other.devices.isCompatibleWith(m_groups[producer].devices));
    });
}

bool Groups::isWantedByNeither(VertexId consumer) const {
    const Group& group = m_groups[consumer];
    if (group.isRequested || std::ranges::all_of(m_devices, &Device::clustersUnasked)) {
        return false;
    }
    return std::ranges::any_of(m_cycles.predecessors(consumer), [&](CycleGraph::Link link) {
        const Group& other = m_groups[link.other];
        return other.size > 0 && !other.isRequested &&
               !deviceOf(other.devices.joinedWith(group.devices)).clustersUnasked;
    });
}

Code Groups::refusal(VertexId producer, VertexId consumer) {
    const Code code = obstacle(producer, consumer);
    return code || !m_cycles.hasDetour(producer, consumer) ? code : codes::wouldCreateCycle;
}

Code Groups::tryMerge(VertexId producer, VertexId consumer) {
    if (const Code code = obstacle(producer, consumer)) {
        return code;
    }
    const VertexId home = m_cycles.contract(producer, consumer);
    if (!home) {
        return codes::wouldCreateCycle;
    }
    Group merged = std::exchange(m_groups[producer], {});
    const Group other = std::exchange(m_groups[consumer], {});

    const VertexId larger = rootOf(m_parent, merged.size >= other.size ? producer : consumer);
    m_parent[rootOf(m_parent, merged.size >= other.size ? consumer : producer)] = larger;
    m_homeOfRoot[larger] = home;

    merged.size += other.size;
    merged.weight += other.weight;
    merged.role = Group::Role::Plain;
    merged.hasControlFlow = merged.hasControlFlow || other.hasControlFlow;
    merged.isRequested = merged.isRequested || other.isRequested;
    merged.scope = merged.scope ? merged.scope : other.scope;
    merged.devices = merged.devices.joinedWith(other.devices);
    merged.resources.add(other.resources);
    m_groups[home] = std::move(merged);
    return {};
}

} // namespace jitscope::cluster
