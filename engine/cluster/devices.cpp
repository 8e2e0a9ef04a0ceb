#include "engine/cluster/devices.h"

#include "engine/cluster/codes.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/device.h"

#include <algorithm>
#include <unordered_map>

namespace jitscope::cluster {
namespace {

Device describe(const DeviceName& name, const ClusterOptions& options) {
    constexpr Machine machine;
    const DeviceType& type = machine.deviceOfType(*name.type);
    return {.name = name.toString(),
            .type = type,
            .alwaysCompiles = type.isXlaDevice && (type.hasGpuKernels() || !options.flags.compileOnDemand)};
}

bool clash(DeviceId a, DeviceId b) { return a && b && a != b; }

} // namespace

Placement readPlacement(const NumberedGraph& graph, const ClusterOptions& options) {
    const DeviceName fallback = DeviceName::local(std::string(Machine{options.target}.defaultDevice().name));
    Placement placement{.deviceOf = PerVertex<DeviceId>(graph.topology.size())};
    std::unordered_map<std::string, DeviceId> bySpelling;
    const std::string* lastSpelling = nullptr;
    DeviceId last;
    for (const NodeId id : graph.graph.ids()) {
        const std::string& spelling = graph.graph[id].device;
        if (lastSpelling == nullptr || spelling != *lastSpelling) {
            DeviceId& known = bySpelling[spelling];
            if (!known) {
                const std::optional<DeviceName> name = DeviceName::parse(spelling);
                if (!name) {
                    throw PassFailure(codes::errorBadDevice, concat("Malformed assigned device '", spelling, "'"), id);
                }
                Device device = describe(name->completedFrom(fallback), options);
                DeviceId& complete = bySpelling[device.name];
                complete = complete ? complete : placement.devices.add(std::move(device));
                known = complete;
            }
            last = known;
            lastSpelling = &spelling;
        }
        placement.deviceOf[graph.topology.vertexOf(id)] = last;
    }

    const auto gpuCount = std::ranges::count(placement.devices, DeviceType::Kind::Gpu,
                                             [](const Device& device) { return device.type.kind; });
    placement.jitIsOn = options.flags.jitIsOn(options.setJit, gpuCount == 1);
    for (Device& device : placement.devices) {
        const bool followsJitLevel = device.type.kind == DeviceType::Kind::Gpu ||
                                     (device.type.kind == DeviceType::Kind::Cpu && options.flags.cpuGlobalJit);
        device.clustersUnasked = device.alwaysCompiles || (followsJitLevel && placement.jitIsOn);
    }
    return placement;
}

DeviceSet::DeviceSet(DeviceId id, DeviceType::Kind kind, bool holdsResource)
    : m_resource(holdsResource ? id : DeviceId()) {
    (kind == DeviceType::Kind::Cpu ? m_cpu : kind == DeviceType::Kind::Gpu ? m_gpu : m_other) = id;
}

bool DeviceSet::isCompatibleWith(const DeviceSet& other) const {
    if (clash(m_cpu, other.m_cpu) || clash(m_gpu, other.m_gpu) || m_other != other.m_other) {
        return false;
    }
    const DeviceId device = joinedWith(other).chosen();
    return !clash(m_resource, device) && !clash(other.m_resource, device);
}

DeviceSet DeviceSet::joinedWith(const DeviceSet& consumer) const {
    DeviceSet joined = *this;
    for (const auto member : {&DeviceSet::m_cpu, &DeviceSet::m_gpu, &DeviceSet::m_other, &DeviceSet::m_resource}) {
        if (!(joined.*member)) {
            joined.*member = consumer.*member;
        }
    }
    return joined;
}

} // namespace jitscope::cluster
