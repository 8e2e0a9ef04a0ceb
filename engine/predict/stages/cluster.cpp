#include "engine/predict/stages/stages.h"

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

} // namespace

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
    work.round.clustered = std::make_shared<const Clustered>(
        Clustered{std::move(options), std::move(graph), std::move(changes), std::move(clustering)});
}

} // namespace jitscope::stages
