#include "engine/predict/anchors/following.h"
#include "engine/predict/stages/stages.h"
#include "engine/prepare/xla_entry.h"

namespace jitscope::stages {
namespace {

Passes passesFor(const Settings& settings, const GraphOf<StoredId>& stored) {
    if (settings.showRecordedClusters) {
        return {};
    }
    if (settings.passes) {
        return *settings.passes;
    }
    return isClusteringDump(stored) ? Passes{.mark = true, .decluster = true} : Passes::all();
}

Entry entryFor(const Work& work) {
    const auto requestOf = [&](const Settings& settings) {
        return settings.jitCompile == true ? requestForXla(*work.stored, settings.entry) : settings.entry;
    };
    const EntryRequest request = requestOf(work.project.settings);
    const Prediction* previous = work.previous;
    if (previous != nullptr && previous->passes == work.passes && requestOf(previous->project.settings) == request) {
        return previous->entry;
    }
    if (work.passes.lower) {
        return chooseEntry(*work.stored, request);
    }
    if (!work.passes.optimize) {
        return {};
    }
    // Grappler has to be told what is wanted of the top-level graph.
    EntryRequest topLevel = request;
    topLevel.function.clear();
    topLevel.loader = Loader::Session;
    return chooseEntry(*work.stored, topLevel);
}

} // namespace

void open(Work& work) {
    const Prediction* previous = work.previous;
    const GraphOf<StoredId>& stored = work.stored->graph;
    work.passes = passesFor(work.project.settings, stored);
    work.entry = entryFor(work);
    if (previous != nullptr && previous->entry.function == work.entry.function) {
        work.opened = previous->opened;
    } else {
        work.job.report("Opening functions");
        work.opened = std::make_shared<const OpenedGraph>(
            stored, std::make_shared<const WrittenGraph>(openCalls(stored, work.entry.function, work.job)));
    }
    if (previous != nullptr && previous->entry == work.entry) {
        work.earlierRounds = previous->rounds;
    }
}

void follow(Work& work) { work.followed = followModel(work.project, *work.opened); }

} // namespace jitscope::stages
