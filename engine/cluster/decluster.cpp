#include "engine/cluster/codes.h"
#include "engine/cluster/constants.h"
#include "engine/cluster/node_rules.h"
#include "engine/cluster/passes.h"
#include "engine/graph/structure/signature.h"
#include "engine/scopes/settings/host_memory.h"

#include <algorithm>
#include <ranges>

namespace jitscope::cluster {
namespace {

class Declusterer {
public:
    Declusterer(PassState& state, Clustering& clustering)
        : m_state(state), m_graph(state.graph), m_clustering(clustering), m_order(state.topology->producersFirst()) {}

    void run(const ClusterOptions& options) {
        if (const std::vector<VertexId> picked = pickHostCopies(); !picked.empty()) {
            PerVertex<RewrittenId> copyOf(topology().size());
            for (const VertexId id : picked) {
                makeHostCopy(id, copyOf);
            }
            // The evidence keeps the old numbering. No step below depends on which one is used.
            m_state.topology = std::make_shared<Topology>(m_graph);
            m_state.placement = readPlacement(m_state.numbered(), options);
            m_order = topology().producersFirst();
        }
        // Without lowering, the passes are those that can be run on a file, which leave slices alone.
        dropRecompilationCauses(options.passes.lower);
        for (const VertexId id : m_order) {
            if (clusterOf(id) && isShapeOp(nodeAt(id)) && startsCluster(id)) {
                takeOut(topology().nodeOf(id), codes::rootShapeDecluster);
            }
        }
        dropEmptyClusters();
    }

private:
    [[nodiscard]] const Topology& topology() const { return *m_state.topology; }
    [[nodiscard]] const Node& nodeAt(VertexId id) const { return m_state.numbered()[id]; }
    [[nodiscard]] ClusterId clusterOf(VertexId id) const {
        return id > sink ? m_clustering.clusterOf[topology().nodeOf(id)] : ClusterId();
    }
    [[nodiscard]] bool startsCluster(VertexId id) const {
        return std::ranges::none_of(topology().incoming(id),
                                    [&](const Edge& edge) { return clusterOf(edge.from) == clusterOf(id); });
    }

    void takeOut(RewrittenId id, Code reason) {
        m_clustering.clusterOf[id] = {};
        m_clustering.reasonOf[id] = reason;
    }

    [[nodiscard]] bool staysOnHost(const Edge& edge) const {
        const Node& producer = nodeAt(edge.from);
        const DeviceType& device = m_state.placement[edge.from].type;
        const DataType type = outputType(producer, edge.port);
        return isInHostMemory(producer, Side::Output, edge.port, type, device) &&
               isInHostMemory(nodeAt(edge.to), Side::Input, edge.input, type, device);
    }

    /// Consumers first.
    [[nodiscard]] std::vector<VertexId> pickHostCopies() const {
        std::vector<VertexId> picked;
        PerVertex<bool> isPicked(topology().size());
        const auto leavesOnHost = [&](const Edge& edge) {
            return !edge.isControl() && (isPicked[edge.to] || clusterOf(edge.to) != clusterOf(edge.from)) &&
                   staysOnHost(edge);
        };
        for (const VertexId id : std::views::reverse(m_order)) {
            if (clusterOf(id) && std::ranges::any_of(topology().outgoing(id), leavesOnHost) && !isShapeOp(nodeAt(id)) &&
                !touchesResource(nodeAt(id))) {
                isPicked[id] = true;
                picked.push_back(id);
            }
        }
        return picked;
    }

    /// A node that only its copy would need becomes that copy, so that no id changes.
    void makeHostCopy(VertexId id, PerVertex<RewrittenId>& copyOf) {
        const std::span<const Edge> outgoing = topology().outgoing(id);
        const auto leaves = [&](const Edge& edge) { return !edge.isControl() && clusterOf(edge.to) != clusterOf(id); };
        RewrittenId copy = topology().nodeOf(id);
        if (!std::ranges::all_of(outgoing, leaves)) {
            copy = copyOf[id] = m_graph.add(m_graph[copy]);
            m_clustering.clusterOf.add({});
            m_clustering.reasonOf.add({});
            m_clustering.groupOf.add({});
            for (const Edge& edge : outgoing) {
                const RewrittenId outside = leaves(edge) ? topology().nodeOf(edge.to) : RewrittenId();
                for (const RewrittenId consumer : {outside, copyOf[edge.to]}) {
                    if (consumer && !edge.isControl()) {
                        m_state.changes.setProducer(m_graph, consumer, static_cast<std::size_t>(edge.input), copy);
                    }
                }
            }
        }
        Node& node = m_state.changes.edit(m_graph, copy);
        node.name += "/declustered";
        node.origin.rewrite = codes::hostCopyDecluster;
        takeOut(copy, codes::hostCopyDecluster);
    }

    /// Before declustering, TensorFlow rewrites a slice of a constant size so that it need not know where that begins.
    [[nodiscard]] bool isFreedBegin(VertexId from, VertexId to) const {
        const Node& slice = nodeAt(to);
        if (slice.op != ops::Slice || slice.inputs.size() != 3 || slice.inputs[1].node != topology().nodeOf(from) ||
            slice.inputs[0].node == slice.inputs[1].node || !slice.inputs[2].node || nodeAt(from).op == ops::Const) {
            return false;
        }
        const Node& size = m_graph[slice.inputs[2].node];
        const auto sizes = size.op == ops::Const ? size.attrs["value"].asTensor().integers() : std::nullopt;
        return sizes && std::ranges::all_of(*sizes, [](std::int64_t each) { return each >= 0; });
    }

    void dropRecompilationCauses(bool rewritesSlices) {
        const ConstantDemand demand =
            findConstantDemand(m_state.numbered(), *m_state.bodies, [&](VertexId from, VertexId to) {
                return clusterOf(from) && clusterOf(from) == clusterOf(to) &&
                       !(rewritesSlices && isFreedBegin(from, to));
            });
        const Placement& placement = m_state.placement;
        const auto crossesDevices = [&](const Edge& edge) {
            return edge.from != source && placement.deviceOf[edge.from] != placement.deviceOf[edge.to];
        };
        for (const VertexId id : m_order) {
            if (demand.isMarked(id) && startsCluster(id) && !placement[id].alwaysCompiles &&
                (!topology().is(id, OpFamily::Constant) ||
                 std::ranges::any_of(topology().incoming(id), crossesDevices)) &&
                placement[id].type.kernelFor(nodeAt(id)) != nullptr) {
                takeOut(topology().nodeOf(id), codes::recompilationDecluster);
            }
        }
    }

    void dropEmptyClusters() {
        IdVector<ClusterId, Cluster> kept;
        for (Cluster& cluster : m_clustering.clusters) {
            std::erase_if(cluster.nodes, [&](RewrittenId id) { return !m_clustering.clusterOf[id]; });
            for (const RewrittenId id : cluster.nodes) {
                m_clustering.clusterOf[id] = ClusterId(kept.size());
            }
            if (!cluster.nodes.empty()) {
                kept.add(std::move(cluster));
            }
        }
        m_clustering.clusters = std::move(kept);
    }

    PassState& m_state;
    GraphOf<RewrittenId>& m_graph;
    Clustering& m_clustering;
    std::vector<VertexId> m_order;
};

} // namespace

void decluster(PassState& state, const ClusterOptions& options, Clustering& clustering) {
    Declusterer(state, clustering).run(options);
}

} // namespace jitscope::cluster
