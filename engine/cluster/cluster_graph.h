#pragma once

#include "engine/cluster/clustering.h"
#include "engine/cluster/graph_changes.h"
#include "engine/graph/basics/job.h"
#include "engine/graph/graph.h"
#include "engine/scopes/settings.h"
#include "engine/scopes/settings/xla_flags.h"

namespace jitscope {

struct ClusterOptions {
    XlaFlags flags;
    bool setJit = false;
    Rules rules = Rules::Current;
    /// Fills in the type of a device name that has none.
    Target target = Target::Cpu;
    /// Only clone, scope, mark and decluster matter here.
    Passes passes{.mark = true};
    bool operator==(const ClusterOptions&) const = default;
};

/// Runs TensorFlow's clustering passes on a graph whose order is that of a file. Cloning and declustering add nodes
/// to the graph, and declustering may replace one by its copy in place; no id changes.
Clustering clusterGraph(GraphOf<RewrittenId>& graph, const ClusterOptions& options, const Job& job = {});

/// The same, noting what it does to the graph.
Clustering clusterGraph(GraphOf<RewrittenId>& graph, GraphChanges& changes, const ClusterOptions& options,
                        const Job& job);

/// The clusters that a dump's _XlaCluster attributes record.
Clustering recordedClusters(const Graph& graph);

} // namespace jitscope
