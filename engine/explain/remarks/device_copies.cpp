#include "engine/explain/remarks/device_copies.h"

#include "engine/explain/facts/op_facts.h"
#include "engine/explain/facts/value_flow.h"
#include "engine/explain/facts/work.h"
#include "engine/explain/findings/wording.h"
#include "engine/graph/basics/distinct.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"
#include "engine/graph/structure/signature.h"
#include "engine/scopes/settings/host_memory.h"

#include <algorithm>
#include <set>
#include <unordered_map>

namespace jitscope {
namespace {

struct Copy {
    Endpoint tensor;
    /// The producer or the consumer, whichever has the tensor in the host's memory.
    RewrittenId hostEnd;
    bool toGpu = false;
    Estimate bytes;
};

/// Tells in whose memory each end of an edge has its tensor.
class Memories {
public:
    explicit Memories(const Prediction& prediction)
        : m_graph(prediction.graph), m_clustering(prediction.clustering), m_machine(prediction.machine()) {
        for (const RewrittenId id : m_graph.ids()) {
            if (m_clustering.clusterOf[id]) {
                noteConstantInputs(id);
            }
        }
    }

    /// A cluster takes its nodes to its own device.
    const DeviceType& deviceOf(RewrittenId id) {
        const ClusterId cluster = m_clustering.clusterOf[id];
        const std::string& name = cluster ? m_clustering.clusters[cluster].device : m_graph[id].device;
        const DeviceType*& type = m_types[name];
        return *(type = type != nullptr ? type : &m_machine.deviceNamed(name));
    }

    bool isOnHost(RewrittenId id, Side side, int position, DataType type) {
        const DeviceType& device = deviceOf(id);
        if (!device.hasGpuKernels()) {
            return true;
        }
        if (m_clustering.clusterOf[id]) {
            return side == Side::Input &&
                   m_constantInputs.contains({m_clustering.clusterOf[id], inputAt(m_graph[id], position)});
        }
        return isInHostMemory(m_graph[id], side, position, type, device);
    }

private:
    /// A cluster takes what it needs in order to compile on the host, and has all else on its device, int32 included.
    void noteConstantInputs(RewrittenId id) {
        const Node& node = m_graph[id];
        const ClusterId cluster = m_clustering.clusterOf[id];
        const auto isInside = [&](RewrittenId other) { return other && m_clustering.clusterOf[other] == cluster; };
        if (std::ranges::all_of(node.inputs, isInside, &Endpoint::node)) {
            return;
        }
        for (const ConstantInput& input : constantInputsOf(node)) {
            m_constantInputs.emplace(cluster, inputAt(node, input.position));
        }
        const std::vector<RewrittenId> demand =
            m_clustering.evidence ? m_clustering.evidence->constantDemand(id) : std::vector<RewrittenId>();
        if (!demand.empty() && !node.def->isMetadataOp && std::ranges::all_of(demand, isInside)) {
            std::ranges::for_each(node.inputs, [&](Endpoint input) { m_constantInputs.emplace(cluster, input); });
        }
    }

    const GraphOf<RewrittenId>& m_graph;
    const Clustering& m_clustering;
    Machine m_machine;
    std::set<std::pair<ClusterId, Endpoint>> m_constantInputs;
    std::unordered_map<std::string_view, const DeviceType*> m_types;
};

/// A tensor crosses once, however many read it on the other side. Constants and handles are left out.
std::vector<Copy> findCopies(const Prediction& prediction, Memories& memories) {
    const GraphOf<RewrittenId>& graph = prediction.graph;
    const auto& clusterOf = prediction.clustering.clusterOf;
    std::vector<Copy> copies;
    std::set<Endpoint> copied;
    for (const RewrittenId consumer : graph.ids()) {
        for (int position = -1; const Endpoint tensor : graph[consumer].inputs) {
            ++position;
            const RewrittenId producer = tensor.node;
            if (!producer || (clusterOf[producer] && clusterOf[producer] == clusterOf[consumer]) ||
                graph[producer].is(OpFamily::Constant)) {
                continue;
            }
            const DataType type = baseType(outputType(graph[producer], tensor.port));
            const bool fromHost = memories.isOnHost(producer, Side::Output, tensor.port, type);
            if (byteSize(type) > 0 && fromHost != memories.isOnHost(consumer, Side::Input, position, type) &&
                copied.insert(tensor).second) {
                copies.push_back({.tensor = tensor, .hostEnd = fromHost ? producer : consumer, .toGpu = fromHost});
            }
        }
    }
    return copies;
}

bool isInLoop(const Prediction& prediction, RewrittenId id) {
    const WrittenGraph& painted = *prediction.painting.painted;
    WrittenId written = prediction.graph[id].origin.written;
    while (written && !painted.graph[written].is(OpFamily::While)) {
        written = painted.enclosingCall(written);
    }
    return written && !prediction.graph[id].is(OpFamily::Enter) && !prediction.graph[id].is(OpFamily::Exit);
}

std::string whyOnHost(const Prediction& prediction, Memories& memories, const Copy& copy) {
    const Node& node = prediction.graph[copy.hostEnd];
    if (node.is(OpFamily::Arg) || node.is(OpFamily::Retval)) {
        return copy.toGpu ? "which is fed on the host" : "which is returned on the host";
    }
    if (!memories.deviceOf(copy.hostEnd).hasGpuKernels()) {
        return prediction.machine().deviceOfType("GPU").canRun(node) ? "which is placed on the CPU"
                                                                     : "which has no GPU kernel for its types";
    }
    return prediction.clustering.clusterOf[copy.hostEnd] ? "whose cluster needs the value to compile"
                                                         : "whose kernel has it in the host's memory";
}

std::string describe(const Prediction& prediction, Memories& memories, const Copy& copy) {
    const bool repeats = isInLoop(prediction, copy.hostEnd) && isInLoop(prediction, copy.tensor.node);
    return concat(copy.bytes.asBytes(), repeats ? " in each round of a loop" : "",
                  copy.toGpu ? " to the GPU from " : " to the host for ", originAndOp(prediction, copy.hostEnd), ", ",
                  whyOnHost(prediction, memories, copy));
}

} // namespace

std::optional<Finding> deviceCopyRemark(const Prediction& prediction, const LazyShapes& shapes) {
    constexpr std::size_t mostNamed = 3;
    // Without lowering, the nodes are placed only in one of TensorFlow's dumps.
    const bool hasGpu =
        prediction.passes.lower ? prediction.settings.target == Target::Gpu : isClusteringDump(prediction.graph);
    if (!hasGpu || prediction.failure) {
        return std::nullopt;
    }
    Memories memories(prediction);
    std::vector<Copy> copies = findCopies(prediction, memories);
    std::erase_if(copies, [&](const Copy& copy) { return !prediction.graph[copy.hostEnd].origin.written; });
    if (copies.empty()) {
        return std::nullopt;
    }
    std::array<Estimate, 2> totals;
    for (Copy& copy : copies) {
        const TensorInfo& info = shapes.rewritten()[copy.tensor];
        copy.bytes = productOf(info.shape);
        copy.bytes.value *= static_cast<double>(byteSize(baseType(info.type)));
        Estimate& total = totals.at(copy.toGpu ? 1 : 0);
        total.value += copy.bytes.value;
        total.isLowerBound |= copy.bytes.isLowerBound || isInLoop(prediction, copy.hostEnd);
    }
    std::ranges::stable_sort(copies, std::greater(), [](const Copy& copy) { return copy.bytes.value; });
    std::vector<WrittenId> nodes;
    std::vector<std::string> clauses;
    for (const Copy& copy : copies) {
        nodes.push_back(prediction.graph[copy.hostEnd].origin.written);
        if (clauses.size() < mostNamed) {
            clauses.push_back(describe(prediction, memories, copy));
        }
    }
    Finding finding = findingAt(prediction, codes::deviceCopy, Severity::Remark, distinct(std::move(nodes)));
    finding.message = concat("Each run copies ", counted(copies.size(), "tensor"), " between the host and the GPU: ");
    if (copies.size() > 1) {
        const auto toGpu = std::ranges::count(copies, true, &Copy::toGpu);
        finding.message += toGpu == 0 ? concat(totals[0].asBytes(), " to the host")
                           : toGpu == std::ssize(copies)
                               ? concat(totals[1].asBytes(), " to the GPU")
                               : concat(totals[1].asBytes(), " to the GPU and ", totals[0].asBytes(), " back");
        finding.message += copies.size() > mostNamed ? ". The largest are " : ". They are ";
    }
    finding.message += join(clauses, "; ") + '.';
    return finding;
}

} // namespace jitscope
