#include "engine/cluster/devices.h"

#include "engine/cluster/codes.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/device.h"

#include <algorithm>
#include <unordered_map>

namespace jitscope::cluster {
namespace {

Device describe(const DeviceName& name, const XlaFlags& flags) {
    Device device{.name = name.toString()};
    if (name.type == "CPU") {
        device.kind = Device::Kind::Cpu;
        device.table = KernelTable::XlaCpuJit;
    } else if (name.type == "GPU") {
        device.kind = Device::Kind::Gpu;
        device.table = KernelTable::XlaGpuJit;
    } else if (name.type == "XLA_CPU" || name.type == "XLA_GPU") {
        const bool isGpu = name.type == "XLA_GPU";
        device.table = isGpu ? KernelTable::XlaGpuJit : KernelTable::XlaCpuJit;
        device.filter = Filter::Lenient;
        device.alwaysCompiles = isGpu || !flags.compileOnDemand;
    }
    return device;
}

bool clash(DeviceId a, DeviceId b) { return a && b && a != b; }

} // namespace

Placement readPlacement(const NumberedGraph& graph, const ClusterOptions& options) {
    const DeviceName fallback = DeviceName::local(options.target == Target::Gpu ? "GPU" : "CPU");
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
                Device device = describe(name->completedFrom(fallback), options.flags);
                DeviceId& complete = bySpelling[device.name];
                complete = complete ? complete : placement.devices.add(std::move(device));
                known = complete;
            }
            last = known;
            lastSpelling = &spelling;
        }
        placement.deviceOf[graph.topology.vertexOf(id)] = last;
    }

    const auto gpuCount = std::ranges::count(placement.devices, Device::Kind::Gpu, &Device::kind);
    placement.jitIsOn = options.flags.jitIsOn(options.setJit, gpuCount == 1);
    for (Device& device : placement.devices) {
        const bool followsJitLevel =
            device.kind == Device::Kind::Gpu || (device.kind == Device::Kind::Cpu && options.flags.cpuGlobalJit);
        device.clustersUnasked = device.alwaysCompiles || (followsJitLevel && placement.jitIsOn);
    }
    return placement;
}

DeviceSet::DeviceSet(DeviceId id, Device::Kind kind, bool holdsResource) : m_resource(holdsResource ? id : DeviceId()) {
    (kind == Device::Kind::Cpu ? m_cpu : kind == Device::Kind::Gpu ? m_gpu : m_other) = id;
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
