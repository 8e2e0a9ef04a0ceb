#include "engine/predict/stages/stages.h"
#include "engine/prepare/whole_functions.h"

#include <algorithm>

namespace jitscope::stages {
namespace {

std::optional<ClusterOptions> clusterOptionsFor(const Work& work) {
    if (work.settings.showRecordedClusters) {
        return std::nullopt;
    }
    return ClusterOptions{.flags = work.flags,
                          .setJit = work.settings.setJit,
                          .rules = work.settings.rules,
                          .target = work.settings.target,
                          .passes = work.earlyFailure() ? Passes() : work.passes};
}

/// In a dump folder, the graph after the pass holds the record.
Clustering recordedClustersOf(const Work& work, const Graph& graph) {
    const std::string& label = work.stored->recordedLabel;
    const Graph& record = label.empty() ? graph : chooseGraph(*work.model, label).graph;
    return recordedClusters(record.size() == graph.size() ? record : graph);
}

/// TensorFlow numbers the entry's clusters before it comes to any function.
void nameEntryClustersFirst(Clustering& clustering, const GraphOf<RewrittenId>& graph) {
    std::vector<std::string> names;
    std::ranges::transform(clustering.clusters, std::back_inserter(names), &Cluster::name);
    std::vector<ClusterId> order = clustering.clusters.ids().toVector();
    std::ranges::stable_sort(
        order, {}, [&](ClusterId id) { return wholeCallAround(graph[clustering.clusters[id].nodes.front()]).value(); });
    for (std::size_t i = 0; i < order.size(); ++i) {
        clustering.clusters[order[i]].name = std::move(names[i]);
    }
}

} // namespace

std::vector<WrittenId> newlyCompiledCalls(const Work& work) {
    const GraphOf<RewrittenId>& graph = work.round.clustered->graph;
    std::vector<WrittenId> calls;
    for (const Cluster& cluster : work.round.clustered->clustering.clusters) {
        for (const RewrittenId id : cluster.nodes) {
            const WrittenId call = graph[id].origin.written;
            if (graph[id].is(OpFamily::PartitionedCall) && work.round.rewritten->compiledCalls && call &&
                !graph[id].attrs[paintAttrs::mustCompile].isTrue() &&
                std::ranges::count(work.round.compiledCalls, call) == 0) {
                calls.push_back(call);
            }
        }
    }
    return calls;
}

void cluster(Work& work) {
    const std::shared_ptr<const Clustered> earlier = work.round.clustered;
    std::optional<ClusterOptions> options = clusterOptionsFor(work);
    if (earlier && earlier->options == options) {
        return;
    }
    work.job.report("Clustering");
    GraphOf<RewrittenId> graph = work.newGraph ? std::move(*work.newGraph) : earlier->changes.undoneOn(earlier->graph);
    work.newGraph.reset();
    GraphChanges changes(graph);
    Clustering clustering =
        options ? clusterGraph(graph, changes, *options, work.job) : recordedClustersOf(work, graph);
    nameEntryClustersFirst(clustering, graph);
    work.round.clustered = std::make_shared<const Clustered>(
        Clustered{std::move(options), std::move(graph), std::move(changes), std::move(clustering)});
}

} // namespace jitscope::stages
