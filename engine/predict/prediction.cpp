#include "engine/predict/prediction.h"

#include "engine/cluster/cluster_graph.h"
#include "engine/graph/basics/stopwatch.h"
#include "engine/graph/basics/text.h"
#include "engine/prepare/codes.h"

#include <algorithm>

namespace jitscope {
namespace {

bool isPaintedForXla(const Graph& graph) {
    return std::ranges::any_of(graph, [](const Node& node) { return node.attrs[paintAttrs::compile].isTrue(); });
}

Passes passesFor(const Settings& settings, const Graph& stored) {
    if (settings.showRecordedClusters) {
        return {};
    }
    if (settings.passes) {
        return *settings.passes;
    }
    return isClusteringDump(stored) ? Passes{.mark = true, .decluster = true} : Passes::all();
}

XlaFlags flagsFor(const Settings& settings, const Graph& painted) {
    if (settings.xlaFlags) {
        return XlaFlags::parse(*settings.xlaFlags);
    }
    return XlaFlags::parse(isPaintedForXla(painted) ? "" : Settings::autoClusteringFlags);
}

PrepareOptions prepareOptionsFor(const Prediction& prediction) {
    const Settings& settings = prediction.project.settings;
    const XlaFlags& flags = prediction.flags;
    return {.lower = prediction.passes.lower,
            .optimize = prediction.passes.optimize,
            .target = settings.target,
            .onednn = settings.onednn,
            .jitIsOn = flags.jitIsOn(settings.setJit, true) && flags.jitIsOn(settings.setJit, false),
            .remapperSeesCpuJit = flags.cpuGlobalJit && flags.words.size() == 1,
            .disabledOptimizers = settings.disabledOptimizers,
            .shapes = prediction.grapplerShapes.get()};
}

/// The reader's ids are those of the top-level graph, which is not there when a function is the entry.
std::vector<Notice> readerNotices(const Prediction& prediction) {
    std::vector<Notice> notices = prediction.stored->notices;
    if (!prediction.entry.function.empty()) {
        for (Notice& notice : notices) {
            notice = {.code = notice.code, .severity = notice.severity, .message = std::move(notice.message)};
        }
    }
    return notices;
}

Notice withWrittenIds(Notice notice, const Graph& graph) {
    const auto toWritten = [&](NodeId id) { return id ? graph[id].origin.written : id; };
    notice.node = toWritten(notice.node);
    for (std::vector<NodeId>* ids : {&notice.related, &notice.path}) {
        std::ranges::transform(*ids, ids->begin(), toWritten);
        std::erase(*ids, NodeId());
    }
    return notice;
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
        prediction.written = previous->written;
    } else {
        job.report("Opening functions");
        prediction.written =
            std::make_shared<const WrittenGraph>(openCalls(prediction.stored->graph, prediction.entry.function, job));
    }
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
    const auto isOnGpu = [](const Node& node) {
        return node.device.find("GPU") != std::string::npos || node.device.find("gpu") != std::string::npos;
    };
    const Graph& stored = prediction.stored->graph;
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
    const Graph& record = label.empty() ? prediction.graph : chooseGraph(*prediction.model, label).graph;
    return recordedClusters(record.size() == prediction.graph.size() ? record : prediction.graph);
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
    const std::optional<Notice>& failure =
        result.failure || !prediction.passes.lower ? result.failure : result.loadFailure;
    if (failure && !prediction.failure) {
        prediction.failure = withWrittenIds(*failure, prediction.graph);
    }
}

} // namespace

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
    prediction.notices = readerNotices(prediction);
    addCaveats(prediction);

    prediction.painting = applyProject(prediction.written, prediction.project, job, prediction.stored->signatures);
    append(prediction.notices, prediction.painting.notices);
    const WrittenGraph& painted = *prediction.painting.painted;
    prediction.flags = flagsFor(settings, painted.graph);

    Prepared prepared = prepare(painted, prediction.entry, prepareOptionsFor(prediction), job);
    prediction.graph = std::move(prepared.graph);
    prediction.boundary = std::move(prepared.boundary);
    prediction.folded = std::move(prepared.folded);
    prediction.failure = prediction.painting.failure ? prediction.painting.failure : std::move(prepared.failure);
    append(prediction.notices, prepared.notices);
    prediction.prepareSeconds = stopwatch.seconds();

    cluster(prediction, job);
    prediction.fates.reserve(prepared.outcomes.size());
    for (const Outcome& outcome : prepared.outcomes) {
        prediction.fates.add(fateOf(outcome, prediction.clustering));
    }
    return result;
}

} // namespace jitscope
