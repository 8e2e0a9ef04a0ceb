#pragma once

#include "engine/cluster/clustering.h"
#include "engine/formats/model.h"
#include "engine/graph/functions/written_graph.h"
#include "engine/predict/opened_graph.h"
#include "engine/prepare/entry.h"
#include "engine/prepare/prepare.h"
#include "engine/scopes/painting.h"
#include "engine/scopes/project.h"
#include "engine/scopes/settings/xla_flags.h"

#include <memory>
#include <optional>
#include <vector>

namespace jitscope {

namespace codes {
inline constexpr Code paintStopsMixedPrecision{"paint-stops-mixed-precision"};
inline constexpr Code mixedPrecisionNotPredicted{"mixed-precision-not-predicted"};
} // namespace codes

/// What became of a node of the written graph.
struct Fate {
    enum class Kind : std::uint8_t {
        Clustered,
        LeftOut,     ///< `reason` is the clustering code.
        MustCompile, ///< A jit_compile call or a compile region, or inside one.
        Fused,       ///< Into `node`.
        Folded,      ///< Replaced by a constant.
        Merged,      ///< With its duplicate `node`.
        Bypassed,    ///< It only passed a value or an order on.
        Inlined,     ///< A call, branch or loop, or an argument or result of one: its body stands in its place.
        Pruned,      ///< Nothing that is run needs it.
    };

    Kind kind = Kind::Pruned;
    /// The node of the rewritten graph that is it or does its work, if there is one.
    RewrittenId node;
    /// The cluster of `node`, if it has one.
    ClusterId cluster;
    /// The clustering reason or the rewrite.
    Code reason;
};

/// Of settings with oneDNN filled in.
inline Machine machineOf(const Settings& settings) {
    return {.target = settings.target, .onednn = settings.onednn == true};
}

namespace stages {
struct Round;
} // namespace stages

/// What TensorFlow would do with a model and a project. Immutable, and shared between threads.
struct Prediction {
    std::shared_ptr<const Model> model;
    /// One of the model's graphs.
    const StoredGraph* stored = nullptr;
    /// With its edits under the names that their nodes have in this model.
    Project project;

    /// The project's, with the flags, the passes, the loader and oneDNN filled in.
    Settings settings;
    XlaFlags flags;
    Passes passes;
    Entry entry;

    /// As the user wrote it, without the project's edits. The pointer stays the same while the model and the entry do.
    std::shared_ptr<const WrittenGraph> written;
    /// The same graph, with what else is known of it.
    std::shared_ptr<const OpenedGraph> opened;

    /// Own what the references below refer to. Predictions share the results of a stage whose input was the same.
    std::vector<std::shared_ptr<const stages::Round>> rounds;
    const Painting& painting;
    /// By the ids of `painting.painted`, of which those of `written` are the first.
    IdVector<WrittenId, Fate> fates;

    /// As TensorFlow runs it, followed by the functions that stay whole; see addWholeFunctions(). Origins are ids of
    /// `painting.painted`.
    const GraphOf<RewrittenId>& graph;
    BoundaryIn<RewrittenId> boundary;
    /// What computes the folded constants of `graph`; see foldedAttr.
    const GraphOf<FoldedId>& folded;
    const Clustering& clustering;

    /// From reading, painting and rewriting, with ids of `painting.painted`.
    std::vector<Notice> notices;
    /// Set when TensorFlow would fail, with ids of `painting.painted`. The written graph can still be shown.
    std::optional<Notice> failure;
    double prepareSeconds = 0;

    [[nodiscard]] Machine machine() const { return machineOf(settings); }
};

/// Throws for bad settings and when cancelled; an error of the model is in `failure`. The stages whose input
/// is as it was for `previous` are not run again.
std::shared_ptr<const Prediction> predict(std::shared_ptr<const Model> model, Project project, const Job& job = {},
                                          const Prediction* previous = nullptr);

/// Whether a graph is one of TensorFlow's clustering dumps, which are already lowered and optimized.
bool isClusteringDump(const Graph& graph);

/// The float32 products and convolutions that the project preserves, and auto_mixed_precision would pass over.
std::vector<WrittenId> preservedContractions(const Prediction& prediction);

} // namespace jitscope
