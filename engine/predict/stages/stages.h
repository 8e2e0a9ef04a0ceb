#pragma once

#include "engine/cluster/cluster_graph.h"
#include "engine/predict/prediction.h"

#include <memory>
#include <optional>
#include <vector>

/// The stages of predict(), one a file. Each first looks for its input in the previous prediction.
namespace jitscope::stages {

struct Rewritten {
    PrepareOptions options;
    /// The calls whose functions were not added; unset if none was to be.
    std::optional<std::vector<WrittenId>> compiledCalls;
    /// Without its graph, which clustering has taken over.
    Prepared prepared;
};

struct Clustered {
    /// Unset for the clusters that the file records.
    std::optional<ClusterOptions> options;
    GraphOf<RewrittenId> graph;
    /// Lead back to the graph as it was rewritten.
    GraphChanges changes;
    Clustering clustering;
};

/// One painting, and what followed from it.
struct Round {
    /// The nodes that scopes pass over.
    std::vector<WrittenId> plumbing;
    /// The calls that stay whole and were found to be part of a cluster.
    std::vector<WrittenId> compiledCalls;
    std::shared_ptr<const Painting> painting;
    std::shared_ptr<const Rewritten> rewritten;
    std::shared_ptr<const Clustered> clustered;
};

/// A prediction in the making. The members that Prediction has too mean the same.
struct Work {
    const Job& job;
    /// Null unless it is of the same stored graph.
    const Prediction* previous = nullptr;
    std::shared_ptr<const Model> model;
    const StoredGraph* stored = nullptr;
    Project project;

    Passes passes;
    Entry entry;
    std::shared_ptr<const OpenedGraph> opened;

    /// Those of `previous`, if it has the same written graph and entry.
    std::vector<std::shared_ptr<const Round>> earlierRounds;
    std::optional<Notice> followed;

    Settings settings;
    XlaFlags flags;
    Round round;
    /// On its way from rewriting to clustering; unset when an earlier round's rewriting serves.
    std::optional<GraphOf<RewrittenId>> newGraph;
    IdVector<WrittenId, Fate> fates;

    /// Of painting or rewriting, which leave nothing to cluster.
    [[nodiscard]] const std::optional<Notice>& earlyFailure() const {
        return round.painting->failure ? round.painting->failure : round.rewritten->prepared.failure;
    }
};

/// Finds all that painting does not change: the passes, the entry and the written graph.
void open(Work& work);
/// Carries the project's edits over to this model.
void follow(Work& work);
/// Also fills in the settings, since the flags depend on the paint.
void paint(Work& work);
void rewrite(Work& work);
void cluster(Work& work);
void findFates(Work& work);

/// The nodes whose scope makes a cluster that computes nothing. Each such cluster costs a launch and a copy.
std::vector<WrittenId> paintedPlumbing(const Work& work);

/// The calls that are part of a cluster, though their functions were clustered on their own too.
std::vector<WrittenId> newlyCompiledCalls(const Work& work);

/// What the reader noticed, and the limits of this prediction.
std::vector<Notice> caveatsOf(const Prediction& prediction);

} // namespace jitscope::stages
