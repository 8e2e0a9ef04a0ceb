#pragma once

#include "engine/cluster/candidates.h"
#include "engine/cluster/cycle_graph.h"
#include "engine/cluster/deadness.h"
#include "engine/cluster/hazards.h"

#include <optional>
#include <string>
#include <unordered_map>

namespace jitscope::cluster {

using ScopeNameId = Id<struct ScopeNameTag>;

/// Candidates that have merged so far.
struct Group {
    /// The sweeps treat some groups of one node specially.
    enum class Role : std::uint8_t { Plain, ShapeOp, FinalNoOp, Counter };

    /// 0 where a vertex holds no group.
    int size = 0;
    /// The nodes that count towards the minimum size.
    int weight = 0;
    Role role = Role::Plain;
    bool hasControlFlow = false;
    bool isRequested = false;
    TermId aliveWhen;
    ScopeNameId scope;
    DeviceSet devices;
};

/// The groups, each living on one vertex of the cycle graph, and the tests that keep them apart.
class Groups {
public:
    struct Facts {
        const Placement& placement;
        const PerVertex<Candidacy>& candidacy;
        const Deadness& deadness;
        const PerVertex<ResourceAccess>& access;
    };

    Groups(const NumberedGraph& graph, const Facts& facts, CycleGraph cycles, const ClusterOptions& options);

    const Group& operator[](VertexId home) const { return m_groups[home]; }
    [[nodiscard]] bool holdsGroup(VertexId id) const { return m_groups[id].size > 0; }
    /// The vertex that a candidate's group lives on now; any other vertex is its own home.
    [[nodiscard]] VertexId homeOf(VertexId id) const;
    [[nodiscard]] const CycleGraph& cycles() const { return m_cycles; }
    [[nodiscard]] std::string scopeName(VertexId home) const;
    [[nodiscard]] const Device& deviceOf(const DeviceSet& devices) const { return m_devices[devices.chosen()]; }

    /// Whether both hold groups, and a write of the one must come before a read of the other.
    [[nodiscard]] bool mustPrecede(VertexId producer, VertexId consumer) const {
        return holdsGroup(producer) && holdsGroup(consumer) && m_resources.mustPrecede(producer, consumer);
    }
    /// The first test that keeps two groups apart, that for cycles aside.
    [[nodiscard]] Code obstacle(VertexId producer, VertexId consumer) const;
    /// Why two groups that an edge joins could not merge, without merging them.
    Code refusal(VertexId producer, VertexId consumer);
    /// Merges two groups that an edge joins, or returns why not.
    Code tryMerge(VertexId producer, VertexId consumer);
    void loosenRanks() { m_cycles.loosenRanks(); }

private:
    /// A predecessor of a group, and the devices that it had when it was noted.
    struct Supplier {
        VertexId example;
        DeviceSet devices;
    };

    [[nodiscard]] bool clashes(const DeviceSet& devices, VertexId producer, VertexId consumer) const;
    [[nodiscard]] std::optional<bool> suppliersClash(VertexId producer, VertexId consumer) const;
    void refreshSuppliers(VertexId producer, VertexId consumer);
    void noteSupplier(VertexId supplier, VertexId consumer);
    VertexId contract(VertexId producer, VertexId consumer);
    [[nodiscard]] bool waitsOnOtherDevice(VertexId producer, VertexId consumer) const;
    [[nodiscard]] bool isWantedByNeither(VertexId consumer) const;

    CycleGraph m_cycles;
    ResourceOrder m_resources;
    PerVertex<Group> m_groups;
    /// A forest over the members of each group, kept shallow by size. Its roots name the homes.
    PerVertex<VertexId> m_parent;
    PerVertex<VertexId> m_homeOfRoot;
    /// For groups with many predecessors, one supplier for each set of devices among those, and perhaps former ones.
    std::unordered_map<VertexId, std::vector<Supplier>> m_suppliers;
    IdVector<ScopeNameId, std::string> m_scopeNames;
    IdVector<DeviceId, Device> m_devices;
    std::int64_t m_maxSize;
    bool m_isLegacy;
};

} // namespace jitscope::cluster
