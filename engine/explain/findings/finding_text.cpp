#include "engine/explain/findings/finding_text.h"

#include "engine/cluster/codes.h"
#include "engine/explain/facts/whole_entry.h"
#include "engine/explain/findings/remedies.h"
#include "engine/explain/findings/wording.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/functions/python_name.h"
#include "engine/scopes/settings/onednn.h"

namespace jitscope {
namespace {

constexpr std::size_t shortPath = 8;

/// Nodes beside the one that the finding is about go by their short names.
std::string nameBeside(const Prediction& prediction, WrittenId id, WrittenId subject) {
    constexpr std::size_t longestKeptScope = 20;
    const WrittenGraph& painted = *prediction.painting.painted;
    const bool isBeside = subject && painted.bodyOf[id] == painted.bodyOf[subject];
    if (!isBeside) {
        return pathOf(prediction, id);
    }
    const std::string_view name = localNameOf(prediction, id);
    const std::size_t shared = std::min(sharedScope(name, localNameOf(prediction, subject)), lastTwoParts(name));
    return shared > longestKeptScope ? concat("…/", name.substr(shared)) : std::string(name);
}

std::string pathText(const Prediction& prediction, const Finding& finding, bool complete) {
    const std::size_t size = finding.path.size();
    const bool cut = !complete && size > shortPath + 1;
    std::vector<std::string> names;
    for (std::size_t i = 0; i < size; ++i) {
        if (!cut || i < shortPath / 2 || i >= size - shortPath / 2) {
            names.push_back(nameBeside(prediction, finding.path[i], finding.node));
        } else if (i == shortPath / 2) {
            names.push_back(concat("(", size - shortPath, " more)"));
        }
    }
    return join(names, " → ");
}

std::string instancesText(const Prediction& prediction, const Finding& finding, bool complete) {
    std::vector<std::string> names;
    for (const WrittenId id : std::span(finding.instances).subspan(1)) {
        names.push_back(nameBeside(prediction, id, finding.node));
    }
    return listed(std::move(names), complete ? finding.instances.size() : 2);
}

void addLines(std::vector<Field>& fields, const char* label, std::string_view text) {
    for (const std::string_view line : split(text, '\n')) {
        fields.push_back({std::exchange(label, ""), std::string(line)});
    }
}

void addLocation(std::vector<Field>& fields, const Prediction& prediction, const Finding& finding, bool complete) {
    if (finding.node) {
        fields.push_back({"at", concat(pathOf(prediction, finding.node), " (",
                                       prediction.painting.painted->graph[finding.node].op, ")")});
    }
    if (const auto& source = finding.source) {
        fields.push_back({"source", concat(source->file, ':', source->line, source->function.empty() ? "" : " in ",
                                           source->function)});
    }
    if (finding.stack.size() > 1 && (complete || finding.severity == Severity::Error)) {
        const char* label = "stack";
        for (const StackFrame& frame : finding.stack) {
            fields.push_back({std::exchange(label, ""),
                              concat(frame.node, " in ",
                                     frame.function.empty() ? "the top-level graph" : pythonName(frame.function))});
        }
    }
    if (finding.path.size() > 1) {
        fields.push_back({"path", pathText(prediction, finding, complete)});
    }
    if (finding.instances.size() > 1) {
        fields.push_back({"also", instancesText(prediction, finding, complete)});
    }
}

} // namespace

FindingText findingText(const Prediction& prediction, const Finding& finding, bool complete) {
    // Only TensorFlow's drawing of a cycle has lines of its own; any other line break is part of a name.
    const std::string_view message = trimmed(finding.message);
    const auto lines = finding.code == codes::errorIllegalCycle ? split(message, '\n') : std::vector{message};
    const std::size_t stop = lines.front().find(". ");
    FindingText text{.headline =
                         std::string(lines.front().substr(0, stop == std::string_view::npos ? stop : stop + 1))};
    std::vector<Field>& fields = text.fields;
    if (stop != std::string_view::npos) {
        fields.push_back({"note", std::string(lines.front().substr(stop + 2))});
    }
    for (const std::string_view line : std::span(lines).subspan(1)) {
        fields.push_back({"", std::string(line)});
    }
    addLocation(fields, prediction, finding, complete);
    if (!finding.remedy.empty()) {
        fields.push_back({"remedy", finding.remedy});
    }
    // A remark is on most models, and would bury the rest with its example.
    if (const Remedy* example =
            complete || finding.severity != Severity::Remark ? exampleFor(finding.remedy) : nullptr) {
        addLines(fields, "before", example->before);
        addLines(fields, "after", example->after);
    }
    for (const Fix& fix : finding.fixes) {
        fields.push_back({"fix", fix.label + (fix.promised ? " → " + fix.promised->toString() : "")});
    }
    if (finding.gain && finding.fixes.empty()) {
        fields.push_back({"gain", finding.gainsNothing ? "none while the other causes remain"
                                                       : "without this cause, " + finding.gain->toString()});
    }
    return text;
}

std::vector<Field> settingsText(const Prediction& prediction) {
    const Settings& settings = prediction.settings;
    std::string flags = concat("TF_XLA_FLAGS=\"", prediction.flags.text, '"');
    flags += settings.setJit ? ", set_jit(True)" : "";
    flags += *settings.onednn ? ", oneDNN on" : ", oneDNN off";
    flags += settings.mixedPrecision ? ", auto_mixed_precision" : "";
    for (const std::string& optimizer : settings.disabledOptimizers) {
        flags += concat(", ", optimizer, " off");
    }
    flags += settings.rules == Rules::Legacy ? ", legacy rules" : "";
    flags += settings.target == Target::Gpu ? ", on a GPU" : "";
    std::vector<Field> fields{
        {"entry",
         concat(prediction.entry.description, compilesWholeEntry(prediction) ? ", with jit_compile=True" : "")},
        {"flags", flags},
        {"passes", settings.showRecordedClusters ? "none; these are the clusters that the file records"
                                                 : join(prediction.passes.names(), ", ")}};
    if (prediction.passes.optimize && settings.target == Target::Cpu && !requestedOnednn(prediction.project.settings)) {
        fields.push_back(
            {"note", concat("TensorFlow turns oneDNN ", *settings.onednn ? "on" : "off", " for this processor; ",
                            *settings.onednn ? "--no-onednn" : "--onednn", " predicts for the other kind")});
    }
    return fields;
}

} // namespace jitscope
