#pragma once

#include "engine/cluster/cluster_graph.h"
#include "engine/cluster/compilability.h"
#include "engine/cluster/topology.h"
#include "engine/scopes/settings/machine.h"

#include <optional>
#include <string>

namespace jitscope::cluster {

using DeviceId = Id<struct DeviceTag>;

struct Device {

    /// Complete, in one spelling.
    std::string name;
    DeviceType type;
    bool clustersUnasked = false;
    /// An XLA_CPU or XLA_GPU device that runs nothing uncompiled.
    bool alwaysCompiles = false;
};

/// The device of every node, with the parts that its name leaves out filled in.
struct Placement {
    IdVector<DeviceId, Device> devices;
    /// Invalid for the source and the sink.
    PerVertex<DeviceId> deviceOf;
    /// Depends on the devices, since a graph for a single GPU has a JIT level of its own.
    bool jitIsOn = false;

    const Device& operator[](VertexId id) const { return devices[deviceOf[id]]; }
};

/// Throws a PassFailure for a malformed name.
Placement readPlacement(const NumberedGraph& graph, const ClusterOptions& options);

/// The devices of a group. Names are complete, so two different devices of one kind never go together.
class DeviceSet {
public:
    DeviceSet() = default;
    DeviceSet(DeviceId id, DeviceType::Kind kind, bool holdsResource);

    /// The device that a cluster of these would run on.
    [[nodiscard]] DeviceId chosen() const { return m_gpu ? m_gpu : m_other ? m_other : m_cpu; }
    [[nodiscard]] bool isCompatibleWith(const DeviceSet& other) const;
    [[nodiscard]] DeviceSet joinedWith(const DeviceSet& consumer) const;
    bool operator==(const DeviceSet&) const = default;

private:
    DeviceId m_cpu;
    DeviceId m_gpu;
    DeviceId m_other;
    DeviceId m_resource;
};

} // namespace jitscope::cluster
