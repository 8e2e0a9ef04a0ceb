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
        (node.op != ops::AssignAddVariableOp && node.op != ops::AssignSubVariableOp) ||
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
    if (outgoing.size() == 1 && outgoing[0].to == sink && node.op == ops::NoOp) {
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
    : m_cycles(std::move(cycles)), m_resources(graph.topology, facts.access), m_groups(m_cycles.size()),
      m_parent(m_cycles.size()), m_homeOfRoot(m_cycles.size()), m_devices(facts.placement.devices),
      m_maxSize(options.flags.maxClusterSize), m_isLegacy(options.rules == Rules::Legacy) {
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
                        .devices =
                            DeviceSet(facts.placement.deviceOf[id], facts.placement[id].type.kind, holdsResource)};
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
    return mustPrecede(producer, consumer) ? codes::resourceHazard : Code();
}

bool Groups::clashes(const DeviceSet& devices, VertexId producer, VertexId consumer) const {
    return !devices.isCompatibleWith(m_groups[consumer].devices) ||
           !devices.isCompatibleWith(m_groups[producer].devices);
}

/// Nothing if the consumer has no list of suppliers, or an outdated entry leaves the question open.
std::optional<bool> Groups::suppliersClash(VertexId producer, VertexId consumer) const {
    const auto listed = m_suppliers.find(consumer);
    if (listed == m_suppliers.end()) {
        return std::nullopt;
    }
    std::optional<bool> answer = false;
    for (const Supplier& supplier : listed->second) {
        if (clashes(supplier.devices, producer, consumer)) {
            const VertexId home = homeOf(supplier.example);
            if (home != consumer && m_groups[home].devices == supplier.devices) {
                return true;
            }
            answer.reset();
        }
    }
    return answer;
}

void Groups::refreshSuppliers(VertexId producer, VertexId consumer) {
    constexpr std::size_t manyPredecessors = 32;
    if (m_devices.size() > 1 && m_cycles.predecessors(consumer).size() >= manyPredecessors &&
        !suppliersClash(producer, consumer).has_value()) {
        m_suppliers[consumer].clear();
        for (const CycleGraph::Link link : m_cycles.predecessors(consumer)) {
            noteSupplier(link.other, consumer);
        }
    }
}

void Groups::noteSupplier(VertexId supplier, VertexId consumer) {
    const auto listed = m_suppliers.find(consumer);
    const DeviceSet& devices = m_groups[supplier].devices;
    if (listed != m_suppliers.end() && holdsGroup(supplier) &&
        std::ranges::find(listed->second, devices, &Supplier::devices) == listed->second.end()) {
        listed->second.push_back({.example = supplier, .devices = devices});
    }
}

bool Groups::waitsOnOtherDevice(VertexId producer, VertexId consumer) const {
    if (const std::optional<bool> known = suppliersClash(producer, consumer)) {
        return *known;
    }
    return std::ranges::any_of(m_cycles.predecessors(consumer), [&](CycleGraph::Link link) {
        return holdsGroup(link.other) && clashes(m_groups[link.other].devices, producer, consumer);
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
    refreshSuppliers(producer, consumer);
    const Code code = obstacle(producer, consumer);
    return code || !m_cycles.hasDetour(producer, consumer) ? code : codes::wouldCreateCycle;
}

Code Groups::tryMerge(VertexId producer, VertexId consumer) {
    refreshSuppliers(producer, consumer);
    if (const Code code = obstacle(producer, consumer)) {
        return code;
    }
    struct Before {
        std::size_t predecessors = 0;
        std::size_t successors = 0;
        DeviceSet devices;
    };
    // Without the edge between the two.
    const auto before = [&](VertexId id) {
        return Before{m_cycles.predecessors(id).size() - (id == consumer ? 1 : 0),
                      m_cycles.successors(id).size() - (id == producer ? 1 : 0), m_groups[id].devices};
    };
    const std::array ends{before(producer), before(consumer)};
    const VertexId home = contract(producer, consumer);
    if (home && !m_suppliers.empty()) {
        const Before& old = ends[home == producer ? 0 : 1];
        for (const CycleGraph::Link link : m_cycles.predecessors(home).subspan(old.predecessors)) {
            noteSupplier(link.other, home);
        }
        const std::size_t informed = m_groups[home].devices == old.devices ? old.successors : 0;
        for (const CycleGraph::Link link : m_cycles.successors(home).subspan(informed)) {
            noteSupplier(home, link.other);
        }
    }
    return home ? Code() : codes::wouldCreateCycle;
}

VertexId Groups::contract(VertexId producer, VertexId consumer) {
    const VertexId home = m_cycles.contract(producer, consumer);
    if (!home) {
        return home;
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
    m_groups[home] = merged;
    m_resources.join(home, home == producer ? consumer : producer);
    return home;
}

} // namespace jitscope::cluster
