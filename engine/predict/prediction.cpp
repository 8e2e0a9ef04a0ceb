#include "engine/predict/prediction.h"

#include "engine/cluster/cluster_graph.h"
#include "engine/graph/basics/stopwatch.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"
#include "engine/graph/structure/signature.h"
#include "engine/predict/anchors/following.h"
#include "engine/prepare/codes.h"
#include "engine/scopes/settings/onednn.h"

#include <algorithm>

namespace jitscope {
namespace {

bool isPaintedForXla(const GraphOf<WrittenId>& graph) {
    return std::ranges::any_of(graph, [](const Node& node) { return node.attrs[paintAttrs::compile].isTrue(); });
}

Passes passesFor(const Settings& settings, const GraphOf<StoredId>& stored) {
    if (settings.showRecordedClusters) {
        return {};
    }
    if (settings.passes) {
        return *settings.passes;
    }
    return isClusteringDump(stored) ? Passes{.mark = true, .decluster = true} : Passes::all();
}

XlaFlags flagsFor(const Settings& settings, const GraphOf<WrittenId>& painted) {
    if (settings.xlaFlags) {
        return XlaFlags::parse(*settings.xlaFlags);
    }
    return XlaFlags::parse(isPaintedForXla(painted) ? "" : Settings::autoClusteringFlags);
}

/// Needs the painting, since the flags depend on it.
void fillInSettings(Prediction& prediction) {
    Settings& settings = prediction.settings = prediction.project.settings;
    prediction.flags = flagsFor(settings, prediction.painting.painted->graph);
    settings.xlaFlags = prediction.flags.text;
    settings.passes = prediction.passes;
    settings.onednn = usesOnednn(settings);
    settings.entry.loader = prediction.entry.loader;
    // No op can be marked as preserved, so the optimizer that would drop most of the paint has to stand back.
    if (settings.mixedPrecision && settings.preservePaint && prediction.painting.painted != prediction.written) {
        settings.disabledOptimizers.emplace("remapping");
    }
}

PrepareOptions prepareOptionsFor(const Prediction& prediction) {
    const Settings& settings = prediction.settings;
    const XlaFlags& flags = prediction.flags;
    return {.lower = prediction.passes.lower,
            .optimize = prediction.passes.optimize,
            .machine = prediction.machine(),
            .jitIsOn = flags.jitIsOn(settings.setJit, true) && flags.jitIsOn(settings.setJit, false),
            .remapperSeesCpuJit = flags.remapperSeesCpuJit(),
            .disabledOptimizers = settings.disabledOptimizers,
            .shapes = prediction.grapplerShapes.get()};
}

/// The reader's ids are those of the top-level graph, which is not there when a function is the entry.
std::vector<Notice> readerNotices(const Prediction& prediction) {
    std::vector<Notice> notices;
    for (const NoticeAbout<StoredId>& read : prediction.stored->notices) {
        Notice notice{.code = read.code, .severity = read.severity, .message = read.message};
        if (prediction.entry.function.empty()) {
            notice.node = sameIdIn<WrittenId>(read.node);
            std::ranges::transform(read.related, std::back_inserter(notice.related), sameIdIn<WrittenId>);
            std::ranges::transform(read.path, std::back_inserter(notice.path), sameIdIn<WrittenId>);
        }
        notices.push_back(std::move(notice));
    }
    return notices;
}

Notice withWrittenIds(const NoticeAbout<RewrittenId>& notice, const GraphOf<RewrittenId>& graph) {
    const auto originOf = [&](RewrittenId id) { return id ? graph[id].origin.written : WrittenId(); };
    const auto originsOf = [&](const std::vector<RewrittenId>& ids) {
        std::vector<WrittenId> origins;
        std::ranges::transform(ids, std::back_inserter(origins), originOf);
        std::erase(origins, WrittenId());
        return origins;
    };
    return {.code = notice.code,
            .severity = notice.severity,
            .message = notice.message,
            .node = originOf(notice.node),
            .related = originsOf(notice.related),
            .path = originsOf(notice.path)};
}

Fate fateOf(const Outcome& outcome, const Clustering& clustering) {
    const ClusterId cluster = outcome.node ? clustering.clusterOf[outcome.node] : ClusterId();
    const auto as = [&](Fate::Kind kind, Code reason) {
        return Fate{.kind = kind, .node = outcome.node, .cluster = cluster, .reason = reason};
    };
    switch (outcome.kind) {
    case Outcome::Kind::Kept:
        return cluster ? as(Fate::Kind::Clustered, {}) : as(Fate::Kind::LeftOut, clustering.reasonOf[outcome.node]);
    case Outcome::Kind::Compiled:
        return as(Fate::Kind::MustCompile, outcome.rewrite);
    case Outcome::Kind::Fused:
        return as(Fate::Kind::Fused, outcome.rewrite);
    case Outcome::Kind::Folded:
        return as(Fate::Kind::Folded, outcome.rewrite);
    case Outcome::Kind::Merged:
        return as(Fate::Kind::Merged, outcome.rewrite);
    case Outcome::Kind::Bypassed:
        return as(Fate::Kind::Bypassed, outcome.rewrite);
    case Outcome::Kind::Inlined:
        return as(Fate::Kind::Inlined, outcome.rewrite);
    case Outcome::Kind::Pruned:
        break;
    }
    return as(Fate::Kind::Pruned, outcome.rewrite);
}

void append(std::vector<Notice>& notices, const std::vector<Notice>& more) {
    notices.insert(notices.end(), more.begin(), more.end());
}

/// Fills in all that painting does not change: the entry, the written graph and its shapes.
void open(Prediction& prediction, const Job& job, const Prediction* previous) {
    const Passes& passes = prediction.passes;
    const EntryRequest& request = prediction.project.settings.entry;
    previous = previous != nullptr && previous->stored == prediction.stored ? previous : nullptr;
    if (previous != nullptr && previous->passes == passes && previous->project.settings.entry == request) {
        prediction.entry = previous->entry;
    } else if (passes.lower) {
        prediction.entry = chooseEntry(*prediction.stored, request);
    } else if (passes.optimize) {
        // Grappler has to be told what is wanted of the top-level graph.
        EntryRequest topLevel = request;
        topLevel.function.clear();
        topLevel.loader = Loader::Session;
        prediction.entry = chooseEntry(*prediction.stored, topLevel);
    }
    if (previous != nullptr && previous->entry.function == prediction.entry.function) {
        prediction.opened = previous->opened;
    } else {
        job.report("Opening functions");
        const GraphOf<StoredId>& stored = prediction.stored->graph;
        prediction.opened = std::make_shared<const OpenedGraph>(
            stored, std::make_shared<const WrittenGraph>(openCalls(stored, prediction.entry.function, job)));
    }
    prediction.written = prediction.opened->written();
    if (passes.optimize) {
        prediction.grapplerShapes =
            previous != nullptr && previous->grapplerShapes && previous->entry == prediction.entry
                ? previous->grapplerShapes
                : std::make_shared<const Shapes>(shapesForGrappler(*prediction.written, prediction.entry, job));
    }
}

void addCaveats(Prediction& prediction) {
    if (prediction.entry.isAssumed) {
        prediction.notices.push_back(
            {.code = codes::entryAssumed,
             .severity = Severity::Remark,
             .message = concat("The file has no signature, so this is for ", prediction.entry.description, '.')});
    }
    const EntryRequest& request = prediction.project.settings.entry;
    if (!prediction.passes.lower && !prediction.passes.optimize && request != EntryRequest{.graph = request.graph}) {
        prediction.notices.push_back({.code = codes::entryAssumed,
                                      .message = "Without the pass 'lower', the choice of what to run has no effect: "
                                                 "this is for the top-level graph as stored."});
    }
    if (prediction.settings.mixedPrecision) {
        prediction.notices.push_back({.code = codes::mixedPrecisionNotPredicted,
                                      .message = "The casts that auto_mixed_precision adds are not predicted. They "
                                                 "have no scope, so they can split these clusters."});
    } else if (prediction.settings.target == Target::Gpu) {
        if (std::vector<WrittenId> nodes = preservedContractions(prediction); !nodes.empty()) {
            prediction.notices.push_back(
                {.code = codes::paintStopsMixedPrecision,
                 .message = concat(
                     "If your program uses auto_mixed_precision, it will pass over ",
                     counted(nodes.size(), "painted product or convolution", "painted products or convolutions"), '.'),
                 .node = nodes.front(),
                 .related = {nodes.begin() + 1, nodes.end()}});
        }
    }
    const auto isOnGpu = [](const Node& node) { return Machine().deviceNamed(node.device).hasGpuKernels(); };
    const GraphOf<StoredId>& stored = prediction.stored->graph;
    if (prediction.passes.mark &&
        (prediction.project.settings.target == Target::Gpu || std::ranges::any_of(stored, isOnGpu))) {
        prediction.notices.push_back({.code = codes::gpuSimulated,
                                      .severity = Severity::Remark,
                                      .message = "GPU answers are simulated: they were not checked on a GPU."});
    }
}

/// In a dump folder, the graph after the pass holds the record.
Clustering recordedClustersOf(const Prediction& prediction) {
    const std::string& label = prediction.stored->recordedLabel;
    const Graph& own = prediction.graph;
    const Graph& record = label.empty() ? own : chooseGraph(*prediction.model, label).graph;
    return recordedClusters(record.size() == own.size() ? record : own);
}

void cluster(Prediction& prediction, const Job& job) {
    const Settings& settings = prediction.project.settings;
    job.report("Clustering");
    prediction.clustering = settings.showRecordedClusters
                                ? recordedClustersOf(prediction)
                                : clusterGraph(prediction.graph,
                                               {.flags = prediction.flags,
                                                .setJit = settings.setJit,
                                                .rules = settings.rules,
                                                .target = settings.target,
                                                .passes = prediction.failure ? Passes() : prediction.passes},
                                               job);
    // The pass alone may never meet a cycle, but loading the graph to run it does.
    const Clustering& result = prediction.clustering;
    const std::optional<NoticeAbout<RewrittenId>>& failure =
        result.failure || !prediction.passes.lower ? result.failure : result.loadFailure;
    if (failure && !prediction.failure) {
        prediction.failure = withWrittenIds(*failure, prediction.graph);
    }
}

/// Exactly as jit_scope marks it in the source, where a lone constant does become a cluster.
bool isConstantUnderPrefix(const Prediction& prediction, WrittenId id) {
    const Node& node = prediction.written->graph[id];
    const Scope* scope = prediction.project.findScope(prediction.painting.paints[id].scope);
    return node.is(OpFamily::Constant) && prediction.written->functionOf(id).empty() && scope != nullptr &&
           std::ranges::any_of(scope->prefixes, [&](const std::string& prefix) {
               return !prefix.empty() && node.name.starts_with(prefix);
           });
}

/// The nodes whose scope makes a cluster that computes nothing. Each such cluster costs a launch and a copy.
std::vector<WrittenId> paintedPlumbing(const Prediction& prediction) {
    IdVector<ClusterId, bool> computes;
    for (const Cluster& cluster : prediction.clustering.clusters) {
        computes.add(
            std::ranges::any_of(cluster.nodes, [&](RewrittenId id) { return isComputeOp(prediction.graph[id]); }));
    }
    std::vector<WrittenId> nodes;
    for (const WrittenId id : prediction.written->graph.ids()) {
        const Fate& fate = prediction.fates[id];
        const Paint& paint = prediction.painting.paints[id];
        if (fate.cluster && !computes[fate.cluster] && paint.scope && paint.compile == true &&
            paint.rule != PaintRule::Override && !prediction.written->graph[id].attrs[paintAttrs::compile] &&
            (fate.kind == Fate::Kind::Clustered || fate.kind == Fate::Kind::Merged ||
             fate.kind == Fate::Kind::Folded) &&
            !isConstantUnderPrefix(prediction, id)) {
            nodes.push_back(id);
        }
    }
    return nodes;
}

void paintAndCluster(Prediction& prediction, std::span<const WrittenId> plumbing, const Job& job) {
    const Stopwatch stopwatch;
    prediction.painting =
        applyProject(prediction.written, prediction.project, job, prediction.stored->signatures, plumbing);
    fillInSettings(prediction);
    prediction.notices = readerNotices(prediction);
    addCaveats(prediction);
    append(prediction.notices, prediction.painting.notices);

    Prepared prepared = prepare(*prediction.painting.painted, prediction.entry, prepareOptionsFor(prediction), job);
    prediction.graph = std::move(prepared.graph);
    prediction.boundary = std::move(prepared.boundary);
    prediction.folded = std::move(prepared.folded);
    prediction.failure = prediction.painting.failure ? prediction.painting.failure : std::move(prepared.failure);
    append(prediction.notices, prepared.notices);
    prediction.prepareSeconds += stopwatch.seconds();

    cluster(prediction, job);
    prediction.fates = {};
    prediction.fates.reserve(prepared.outcomes.size());
    for (const Outcome& outcome : prepared.outcomes) {
        prediction.fates.add(fateOf(outcome, prediction.clustering));
    }
}

} // namespace

std::vector<WrittenId> preservedContractions(const Prediction& prediction) {
    std::vector<WrittenId> nodes;
    for (const WrittenId id : prediction.written->graph.ids()) {
        const Node& node = prediction.painting.painted->graph[id];
        if ((node.is(traits::matrixProduct) || node.is(traits::convolution) || node.op == ops::Einsum) &&
            node.attr("T").asType() == DataType::Float32 && node.attrs[paintAttrs::preserve].isTrue() &&
            !prediction.written->graph[id].attrs[paintAttrs::preserve].isTrue()) {
            nodes.push_back(id);
        }
    }
    return nodes;
}

bool isClusteringDump(const Graph& graph) {
    return std::ranges::all_of(graph, [](const Node& node) { return node.device.starts_with("/job:"); }) &&
           std::ranges::any_of(graph,
                               [](const Node& node) { return node.is(OpFamily::Arg) || node.is(OpFamily::Retval); });
}

std::shared_ptr<const Prediction> predict(std::shared_ptr<const Model> model, Project project, const Job& job,
                                          const Prediction* previous) {
    const Stopwatch stopwatch;
    auto result = std::make_shared<Prediction>();
    Prediction& prediction = *result;
    prediction.model = std::move(model);
    prediction.project = std::move(project);
    const Settings& settings = prediction.project.settings;
    prediction.stored = &chooseGraph(*prediction.model, settings.entry.graph);
    prediction.passes = passesFor(settings, prediction.stored->graph);
    open(prediction, job, previous);
    const std::optional<Notice> followed = followModel(prediction.project, *prediction.opened);
    prediction.prepareSeconds = stopwatch.seconds();

    // Taking paint off plumbing can leave other plumbing alone, but never for long.
    constexpr int mostRounds = 6;
    std::vector<WrittenId> plumbing;
    for (int round = 0; round < mostRounds; ++round) {
        paintAndCluster(prediction, plumbing, job);
        const std::vector<WrittenId> more =
            settings.showRecordedClusters ? std::vector<WrittenId>() : paintedPlumbing(prediction);
        if (more.empty()) {
            break;
        }
        plumbing.insert(plumbing.end(), more.begin(), more.end());
    }
    if (followed) {
        prediction.notices.push_back(*followed);
    }
    return result;
}

} // namespace jitscope
