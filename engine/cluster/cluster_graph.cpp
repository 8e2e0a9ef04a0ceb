#include "engine/cluster/cluster_graph.h"

#include "engine/cluster/codes.h"
#include "engine/cluster/passes.h"
#include "engine/graph/basics/stopwatch.h"

#include <unordered_map>

namespace jitscope {
namespace {

Clustering runPasses(GraphOf<RewrittenId>& graph, GraphChanges& changes, const ClusterOptions& options,
                     const Job& job) {
    const Stopwatch numbering;
    cluster::PassState state{.graph = graph,
                             .changes = changes,
                             .topology = std::make_shared<cluster::Topology>(graph),
                             .bodies = std::make_shared<cluster::FunctionBodies>(graph.sharedLibrary())};
    state.placement = cluster::readPlacement(state.numbered(), options);
    const double numberingSeconds = numbering.seconds();

    if (state.placement.jitIsOn && options.passes.clone) {
        cluster::cloneConstants(state);
    }
    if (state.placement.jitIsOn && options.passes.scope) {
        cluster::addStageScopes(state);
    }
    const Stopwatch marking;
    Clustering result = options.passes.mark ? cluster::markForCompilation(state, options, job)
                                            : cluster::leftAlone(graph.size(), codes::notMarked);
    result.markSeconds = options.passes.mark ? numberingSeconds + marking.seconds() : 0;
    if (state.topology->unloadableCount() > 0) {
        result.loadFailure = cluster::loadFailureOf(*state.topology).notice;
    }
    result.jitIsOn = state.placement.jitIsOn;
    if (options.passes.decluster && !result.clusters.empty()) {
        job.throwIfStopped();
        cluster::decluster(state, options, result);
    }
    return result;
}

} // namespace

Clustering cluster::leftAlone(std::size_t nodeCount, Code reason) {
    return {.clusterOf = IdVector<RewrittenId, ClusterId>(nodeCount),
            .reasonOf = IdVector<RewrittenId, Code>(nodeCount, reason),
            .groupOf = IdVector<RewrittenId, GroupId>(nodeCount)};
}

Clustering clusterGraph(GraphOf<RewrittenId>& graph, const ClusterOptions& options, const Job& job) {
    GraphChanges changes;
    return clusterGraph(graph, changes, options, job);
}

Clustering clusterGraph(GraphOf<RewrittenId>& graph, GraphChanges& changes, const ClusterOptions& options,
                        const Job& job) {
    job.report("Clustering");
    changes = GraphChanges(graph);
    try {
        return runPasses(graph, changes, options, job);
    } catch (const cluster::PassFailure& failure) {
        Clustering result = cluster::leftAlone(graph.size(), codes::notMarked);
        result.failure = failure.notice;
        return result;
    }
}

Clustering recordedClusters(const Graph& graph) {
    Clustering result = cluster::leftAlone(graph.size(), codes::notRecorded);
    std::unordered_map<std::string_view, ClusterId> byName;
    for (const RewrittenId id : graph.ids()) {
        const std::string& name = graph[id].attrs["_XlaCluster"].asString();
        if (name.empty()) {
            continue;
        }
        ClusterId& known = byName[name];
        known = known ? known : result.clusters.add({.name = name, .device = graph[id].device});
        result.clusters[known].nodes.push_back(id);
        result.clusterOf[id] = known;
        result.groupOf[id] = GroupId(known.index());
        result.reasonOf[id] = {};
    }
    return result;
}

} // namespace jitscope
