#include "engine/analysis/json_forms.h"

#include "engine/analysis/entry_verdict.h"
#include "engine/analysis/json_report.h"
#include "engine/explain/figures/cluster_table.h"
#include "engine/explain/findings/remedies.h"
#include "engine/explain/findings/wording.h"
#include "engine/graph/basics/distinct.h"
#include "engine/graph/basics/text.h"
#include "engine/predict/recipe.h"
#include "engine/prepare/whole_functions.h"
#include "engine/scopes/settings/setting_json.h"

#include <nlohmann/json.hpp>

namespace jitscope {
namespace {

using Json = nlohmann::json;

/// A name in the file is unique only within its function, so each list also comes with the call paths.
void addNames(Json& object, const std::string& key, const Prediction& prediction, std::span<const WrittenId> nodes) {
    Json& local = object[key] = Json::array();
    Json& full = object["full_" + key] = Json::array();
    for (const WrittenId id : nodes) {
        local.push_back(localNameOf(prediction, id));
        full.push_back(pathOf(prediction, id));
    }
}

Json pathsJson(const Prediction& prediction, std::span<const WrittenId> nodes) {
    Json list = Json::array();
    for (const WrittenId id : nodes) {
        list.push_back(pathOf(prediction, id));
    }
    return list;
}

Json findingJson(const Prediction& prediction, const Finding& finding) {
    const WrittenGraph& painted = *prediction.painting.painted;
    const WrittenId id = finding.node;
    Json object;
    object["code"] = finding.code.name;
    object["severity"] = severityName(finding.severity);
    object["node"] = id ? localNameOf(prediction, id) : "";
    object["full_node"] = id ? pathOf(prediction, id) : "";
    object["op"] = id ? painted.graph[id].op.name() : "";
    object["function"] = id ? painted.functionOf(id) : "";
    object["message"] = finding.message;
    object["remedy"] = finding.remedy;
    if (const Remedy* example = exampleFor(finding.remedy)) {
        object["example"] = {{"before", example->before}, {"after", example->after}};
    }
    object["count"] = std::max<std::size_t>(1, finding.instances.size());
    Json& stack = object["stack"] = Json::array();
    for (const StackFrame& frame : finding.stack) {
        stack.push_back({{"function", frame.function}, {"node", frame.node}});
    }
    addNames(object, "path", prediction, finding.path);

    std::vector<WrittenId> related = finding.instances;
    related.insert(related.end(), finding.related.begin(), finding.related.end());
    std::erase(related, id);
    addNames(object, "related", prediction, distinct(std::move(related)));

    if (finding.cause) {
        object["cause"] = finding.cause.name;
    }
    if (const auto& source = finding.source) {
        object["source"] = {{"file", source->file}, {"line", source->line}, {"function", source->function}};
    }
    if (finding.gain) {
        object["gain"] = toJson(*finding.gain);
    }
    Json& fixes = object["fixes"] = Json::array();
    for (const Fix& fix : finding.fixes) {
        Json edits = Json::array();
        for (const Edit& edit : fix.edits) {
            edits.push_back({{"kind", nameOf(edit.kind)},
                             {"subject", edit.subject},
                             {"value", toJson(edit.value)},
                             {"nodes", pathsJson(prediction, edit.nodes)}});
        }
        fixes.push_back({{"label", fix.label},
                         {"edits", std::move(edits)},
                         {"promised", fix.promised ? toJson(*fix.promised) : Json()}});
    }
    return object;
}

Json tensorsJson(const GraphOf<RewrittenId>& graph, std::span<const Endpoint> tensors) {
    Json names = Json::array();
    for (const Endpoint tensor : tensors) {
        names.push_back(concat(graph[tensor.node].name, ':', tensor.port));
    }
    return names;
}

Json estimateJson(const Estimate& estimate) {
    return {{"value", estimate.value}, {"is_lower_bound", estimate.isLowerBound}};
}

/// Those of the entry and those of the functions that stay whole.
void addClusters(Json& report, const Analysis& analysis) {
    const Prediction& prediction = *analysis.prediction;
    const GraphOf<RewrittenId>& graph = prediction.graph;
    report["clusters"] = report["function_clusters"] = Json::array();
    for (const ClusterRow& row : clusterTable(prediction, analysis.shapes)) {
        const Cluster& cluster = prediction.clustering.clusters[row.id];
        Json object;
        object["name"] = cluster.name;
        object["device"] = cluster.device;
        Json& nodes = object["nodes"] = Json::array();
        for (const RewrittenId id : cluster.nodes) {
            nodes.push_back(graph[id].name);
        }
        object["ops"] = row.computeOps;
        object["inputs"] = tensorsJson(graph, row.inputs);
        object["outputs"] = tensorsJson(graph, row.outputs);
        object["input_bytes"] = estimateJson(row.inputBytes);
        object["output_bytes"] = estimateJson(row.outputBytes);
        object["work"] = estimateJson(row.work);
        Json& keys = object["compilation_keys"] = Json::array();
        for (const CompilationKey& key : row.keys) {
            keys.push_back({{"kind", key.kind == CompilationKey::Kind::Shape ? "shape" : "value"},
                            {"input", concat(graph[key.input.node].name, ':', key.input.port)},
                            {"source", key.source ? pathOf(prediction, key.source) : ""},
                            {"text", key.text}});
        }
        const RewrittenId call = wholeCallAround(graph[cluster.nodes.front()]);
        if (call) {
            object["call"] = graph[call].name;
        }
        report[call ? "function_clusters" : "clusters"].push_back(std::move(object));
    }
}

Json regroupingsJson(std::span<const Comparison::Regrouping> regroupings) {
    Json list = Json::array();
    for (const Comparison::Regrouping& regrouping : regroupings) {
        list.push_back({{"whole", regrouping.whole}, {"parts", regrouping.parts}});
    }
    return list;
}

} // namespace

Json toJson(const Summary& summary) {
    return {{"clusters", summary.clusters},
            {"must_compile_units", summary.mustCompileUnits},
            {"ops", summary.ops},
            {"compiled_ops", summary.compiledOps},
            {"work", summary.work},
            {"compiled_work", summary.compiledWork},
            {"compiled_percent", summary.compiledPercent()},
            {"largest_cluster", summary.largestCluster}};
}

Json toJson(const Prediction& prediction, std::span<const Finding> findings) {
    Json list = Json::array();
    for (const Finding& finding : findings) {
        list.push_back(findingJson(prediction, finding));
    }
    return list;
}

Json settingsJson(const Prediction& prediction) {
    Json object = toJson(prediction.settings);
    // The entry that was chosen says more than the one that was asked for.
    object["loader"] = object["entry"]["loader"];
    object["entry"] = prediction.entry.description;
    object["recipe"] = recipeOf(prediction).sentence();
    return object;
}

Json verdictJson(const Analysis& analysis) {
    Json object = settingsJson(*analysis.prediction);
    object["summary"] = toJson(analysis.summary);
    object["blockers"] = analysis.blockerCount();
    object["verdict"] = nameOf(verdictOf(analysis));
    object["blockers_of"] = analysis.blockedSubject();
    object["would_fail"] = analysis.wouldFail();
    return object;
}

Json toJson(const Analysis& analysis) {
    const Prediction& prediction = *analysis.prediction;
    Json object = verdictJson(analysis);
    addClusters(object, analysis);
    Json& unclustered = object["unclustered"] = Json::object();
    for (const RewrittenId id : prediction.clustering.reasonOf.ids()) {
        if (const Code reason = prediction.clustering.reasonOf[id]) {
            unclustered[prediction.graph[id].name] = reason.name;
        }
    }
    object["findings"] = toJson(prediction, analysis.findings);
    object["read_seconds"] = prediction.model->readSeconds;
    object["prepare_seconds"] = prediction.prepareSeconds;
    object["pass_seconds"] = prediction.clustering.markSeconds;
    return object;
}

Json toJson(const Comparison& comparison, const Analysis& first, const Analysis& second) {
    const Prediction& before = *first.prediction;
    const Prediction& after = *second.prediction;
    const auto unit = [](const std::string& name) { return name.empty() ? Json() : Json(name); };
    Json object;
    object["before"] = verdictJson(first);
    object["after"] = verdictJson(second);
    Json& moved = object["moved"] = Json::array();
    for (const Comparison::Move& move : comparison.moved) {
        moved.push_back({{"node", pathOf(before, move.before)}, {"from", unit(move.from)}, {"to", unit(move.to)}});
    }
    object["split"] = regroupingsJson(comparison.split);
    object["joined"] = regroupingsJson(comparison.joined);
    object["common_ops"] = comparison.commonOps;
    object["only_before"] = pathsJson(before, comparison.onlyBefore);
    object["only_after"] = pathsJson(after, comparison.onlyAfter);

    object["regression"] = comparison.isRegression();
    return object;
}

std::string jsonReport(const Analysis& analysis) {
    return toJson(analysis).dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

} // namespace jitscope
