#pragma once

#include "engine/cluster/devices.h"
#include "engine/cluster/topology.h"

#include <memory>
#include <vector>

namespace jitscope::cluster {

/// A set of numbered writes, as sorted runs. Writes that follow one another are numbered alike, so runs are few.
/// Copies share their storage.
class WriteSet {
public:
    WriteSet() = default;
    explicit WriteSet(int write);

    [[nodiscard]] bool intersects(const WriteSet& other) const;
    void add(const WriteSet& other);

private:
    struct Run {
        int first = 0;
        int end = 0;
    };
    /// Null when empty.
    std::shared_ptr<const std::vector<Run>> m_runs;
};

/// What each node or group does to resources. XLA reads at the start of a cluster and writes at its end, so a write
/// cannot share a cluster with a read that must follow it.
class ResourceOrder {
public:
    ResourceOrder(const Topology& topology, const PerVertex<ResourceAccess>& access);

    [[nodiscard]] bool mustPrecede(VertexId producer, VertexId consumer) const;
    /// `home` takes over the reads and writes of `lost`.
    void join(VertexId home, VertexId lost);

private:
    using UseId = Id<struct UseTag>;
    struct Use {
        WriteSet writes;
        /// The writes that must come before its reads.
        WriteSet awaited;
    };

    /// Invalid for most vertices, which touch no resource.
    PerVertex<UseId> m_useOf;
    IdVector<UseId, Use> m_uses;
};

inline bool reads(ResourceAccess access) { return access == ResourceAccess::Read || access == ResourceAccess::Modify; }
inline bool writes(ResourceAccess access) {
    return access == ResourceAccess::Write || access == ResourceAccess::Modify;
}

ResourceAccess accessOf(const Node& node, const Device& device);

} // namespace jitscope::cluster
