#include "engine/live/parts/set_ups.h"

#include "engine/explain/facts/units.h"
#include "engine/graph/basics/text.h"
#include "engine/predict/apply_edits.h"
#include "engine/scopes/edits.h"

#include <algorithm>

namespace jitscope::live {
namespace {

using enum Edit::Kind;

SharedPrediction edited(const Prediction& prediction, const Project& project, const Edits& edits, const Job& job) {
    return predict(prediction.model, applyEdits(project, edits, prediction), job, &prediction);
}

Edit keepOut(std::span<const WrittenId> nodes) {
    return {.kind = Override, .value = false, .nodes = {nodes.begin(), nodes.end()}};
}

} // namespace

SharedPrediction withoutXla(const Prediction& prediction, const Job& job) {
    const WrittenGraph& written = *prediction.written;
    Project project{.settings = prediction.project.settings};
    const Function* entry = written.graph.library().findFunction(prediction.entry.function);
    project.settings.jitCompile =
        entry != nullptr && entry->attrs[paintAttrs::mustCompile].isTrue() ? std::optional(false) : std::nullopt;
    Edits edits{{.kind = AutoClustering, .value = false}, {.kind = Erase}};
    for (const WrittenId id : written.graph.ids()) {
        if (written.graph[id].attrs[paintAttrs::compile]) {
            edits[1].nodes.push_back(id);
        }
        if (written.graph[id].attrs[paintAttrs::mustCompile].isTrue() && canJitCompile(written, id)) {
            edits.push_back({.kind = JitCompile, .value = false, .nodes = {id}});
        }
    }
    return edited(prediction, project, edits, job);
}

bool stillCompiles(const Prediction& plain) {
    return !plain.clustering.clusters.empty() || !mustCompileUnits(plain).empty() ||
           std::ranges::any_of(plain.written->graph, [](const Node& node) { return bool(node.attrs["_XlaCluster"]); });
}

SharedPrediction withJitCompile(const Prediction& plain, const Job& job) {
    return edited(plain, plain.project, {Edit::set("jit_compile_entry", true)}, job);
}

SharedPrediction withAutoClustering(const Prediction& plain, std::span<const WrittenId> keptOut, const Job& job) {
    return edited(plain, plain.project, {{.kind = AutoClustering, .value = true}, keepOut(keptOut)}, job);
}

SharedPrediction withParts(const Prediction& plain, std::span<const Part> parts, const Job& job) {
    Edits edits;
    for (const Part& part : parts) {
        const bool isCall = part.size() == 1 && canJitCompile(*plain.written, part.front());
        edits.push_back({.kind = isCall ? JitCompile : MakeRegion, .value = true, .nodes = part});
    }
    // The last comes first, so that each region copies shape arithmetic before another has taken it in.
    std::ranges::sort(edits, std::greater(), [](const Edit& edit) { return edit.nodes.back(); });
    return edited(plain, plain.project, edits, job);
}

SharedPrediction withScopes(const Prediction& plain, std::span<const Part> parts, const Job& job) {
    Edits edits;
    for (const Part& part : parts) {
        edits.push_back({.kind = Edit::Kind::Paint, .subject = concat("part_", edits.size() + 1), .nodes = part});
    }
    return edited(plain, plain.project, edits, job);
}

SharedPrediction withOnednn(const Prediction& prediction, bool onednn, const Job& job) {
    return edited(prediction, prediction.project, {Edit::set("onednn", onednn)}, job);
}

SharedPrediction withKeptOut(const Prediction& prediction, std::span<const WrittenId> keptOut, const Job& job) {
    return edited(prediction, prediction.project, {keepOut(keptOut)}, job);
}

} // namespace jitscope::live
