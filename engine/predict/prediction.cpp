#include "engine/predict/prediction.h"

#include "engine/graph/basics/stopwatch.h"
#include "engine/graph/ops/traits.h"
#include "engine/predict/stages/stages.h"

#include <algorithm>
#include <array>
#include <span>

namespace jitscope {
namespace {

using stages::Round;
using stages::Work;

struct Stage {
    void (*run)(Work&);
    /// Counts towards Prediction::prepareSeconds.
    bool prepares = false;
};

constexpr auto once = std::to_array<Stage>({{stages::open, true}, {stages::follow, true}});
/// Again while the clusters show painted plumbing, or calls that they take in.
constexpr auto eachRound =
    std::to_array<Stage>({{stages::paint, true}, {stages::rewrite, true}, {stages::cluster}, {stages::findFates}});

/// Returns the seconds spent preparing.
double runStages(std::span<const Stage> list, Work& work) {
    double seconds = 0;
    for (const Stage& stage : list) {
        work.job.throwIfStopped();
        const Stopwatch stopwatch;
        stage.run(work);
        seconds += stage.prepares ? stopwatch.seconds() : 0;
    }
    return seconds;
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

std::optional<Notice> failureOf(const Work& work) {
    if (work.earlyFailure()) {
        return work.earlyFailure();
    }
    // The pass alone may never meet a cycle, but loading the graph to run it does.
    const Clustering& result = work.round.clustered->clustering;
    const std::optional<NoticeAbout<RewrittenId>>& failure =
        result.failure || !work.passes.lower ? result.failure : result.loadFailure;
    return failure ? std::optional(withWrittenIds(*failure, work.round.clustered->graph)) : std::nullopt;
}

void append(std::vector<Notice>& notices, const std::vector<Notice>& more) {
    notices.insert(notices.end(), more.begin(), more.end());
}

/// The last of `rounds` is that of `work`.
std::shared_ptr<const Prediction> finish(Work& work, std::vector<std::shared_ptr<const Round>> rounds,
                                         double prepareSeconds) {
    const Stopwatch stopwatch;
    const Prepared& prepared = work.round.rewritten->prepared;
    std::optional<Notice> failure = failureOf(work);
    auto prediction = std::make_shared<Prediction>(Prediction{.model = std::move(work.model),
                                                              .stored = work.stored,
                                                              .project = std::move(work.project),
                                                              .settings = std::move(work.settings),
                                                              .flags = std::move(work.flags),
                                                              .passes = work.passes,
                                                              .entry = std::move(work.entry),
                                                              .written = work.opened->written(),
                                                              .opened = work.opened,

                                                              .rounds = std::move(rounds),
                                                              .painting = *work.round.painting,
                                                              .fates = std::move(work.fates),
                                                              .graph = work.round.clustered->graph,
                                                              .boundary = prepared.boundary,
                                                              .folded = prepared.folded,
                                                              .clustering = work.round.clustered->clustering,
                                                              .failure = std::move(failure)});
    prediction->notices = stages::caveatsOf(*prediction);
    append(prediction->notices, prediction->painting.notices);
    append(prediction->notices, prepared.notices);
    if (work.followed) {
        prediction->notices.push_back(*work.followed);
    }
    prediction->prepareSeconds = prepareSeconds + stopwatch.seconds();
    return prediction;
}

} // namespace

std::vector<WrittenId> preservedContractions(const Prediction& prediction) {
    std::vector<WrittenId> nodes;
    for (const WrittenId id : prediction.written->graph.ids()) {
        const Node& node = prediction.painting.painted->graph[id];
        if (node.is(traits::heavy) && node.attr("T").asType() == DataType::Float32 &&
            node.attrs[paintAttrs::preserve].isTrue() &&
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
    const StoredGraph* stored = &chooseGraph(*model, project.settings.entry.graph);
    Work work{.job = job,
              .previous = previous != nullptr && previous->stored == stored ? previous : nullptr,
              .model = std::move(model),
              .stored = stored,
              .project = std::move(project)};
    double seconds = runStages(once, work);

    // Taking paint off plumbing can leave other plumbing alone, but never for long.
    constexpr int mostRounds = 6;
    std::vector<std::shared_ptr<const Round>> kept;
    for (int count = 1;; ++count) {
        seconds += runStages(eachRound, work);
        std::vector<WrittenId> calls = count < mostRounds ? stages::newlyCompiledCalls(work) : std::vector<WrittenId>();
        std::vector<WrittenId> plumbing =
            count < mostRounds && calls.empty() ? stages::paintedPlumbing(work) : std::vector<WrittenId>();
        const bool isLast = plumbing.empty() && calls.empty();
        // The next prediction starts from the first round too. Those in between are rare, and each holds two graphs.
        if (count == 1 || isLast) {
            kept.push_back(std::make_shared<const Round>(work.round));
        }
        if (isLast) {
            return finish(work, std::move(kept), seconds);
        }
        plumbing.insert(plumbing.begin(), work.round.plumbing.begin(), work.round.plumbing.end());
        calls.insert(calls.begin(), work.round.compiledCalls.begin(), work.round.compiledCalls.end());
        work.round = {.plumbing = std::move(plumbing), .compiledCalls = std::move(calls)};
    }
}

} // namespace jitscope
