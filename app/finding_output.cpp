#include "app/finding_output.h"

#include "app/output.h"
#include "engine/graph/error.h"
#include "engine/graph/text.h"

#include <unistd.h>

#include <cstdlib>
#include <iostream>

namespace jitscope {
namespace {

constexpr std::size_t labelWidth = 9;
constexpr std::size_t shortList = 6;

bool usesColour() {
    const auto variable = [](const char* name) {
        const char* value = std::getenv(name);
        return std::string_view(value ? value : "");
    };
    static const bool uses = isatty(STDOUT_FILENO) != 0 && variable("NO_COLOR").empty() && variable("TERM") != "dumb";
    return uses;
}

std::string styled(std::string_view text, std::string_view style) {
    return usesColour() ? concat("\x1b[", style, 'm', printable(text), "\x1b[0m") : printable(text);
}

std::string_view styleOf(Severity severity) {
    return severity == Severity::Error ? "1;31" : severity == Severity::Warning ? "1;33" : "1;36";
}

/// Nodes beside the one that the finding is about go by their short names.
std::string nameBeside(const WrittenGraph& painted, NodeId id, NodeId subject) {
    return subject && painted.bodyOf[id] == painted.bodyOf[subject] ? std::string(painted.localName(id))
                                                                    : painted.graph[id].name;
}

void printPath(const WrittenGraph& painted, const Finding& finding, bool complete) {
    const std::size_t size = finding.path.size();
    const bool cut = !complete && size > shortList + 1;
    std::vector<std::string> names;
    for (std::size_t i = 0; i < size; ++i) {
        if (!cut || i < shortList / 2 || i >= size - shortList / 2) {
            names.push_back(nameBeside(painted, finding.path[i], finding.node));
        } else if (i == shortList / 2) {
            names.push_back(concat("(", size - shortList, " more)"));
        }
    }
    printField("path", join(names, " → "));
}

void printInstances(const WrittenGraph& painted, const Finding& finding, bool complete) {
    const std::size_t others = finding.instances.size() - 1;
    const std::size_t shown = complete ? others : std::min<std::size_t>(others, 2);
    std::vector<std::string> names;
    for (std::size_t i = 1; i <= shown; ++i) {
        names.push_back(nameBeside(painted, finding.instances[i], finding.node));
    }
    printField("also", join(names, ", ") + (shown < others ? concat(" and ", others - shown, " more") : ""));
}

void printFinding(const Prediction& prediction, const Finding& finding, bool complete) {
    const WrittenGraph& painted = *prediction.painting.painted;
    const std::vector<std::string_view> lines = split(trimmed(finding.message), '\n');
    std::cout << styled(concat(severityName(finding.severity), '[', finding.code.name, "]:"), styleOf(finding.severity))
              << ' ' << styled(lines.front(), "1") << '\n';
    for (const std::string_view line : std::span(lines).subspan(1)) {
        printField("", line);
    }
    if (finding.node) {
        printField("at", concat(painted.graph[finding.node].name, " (", painted.graph[finding.node].op, ")"));
    }
    if (const auto& source = finding.source) {
        printField("source",
                   concat(source->file, ':', source->line, source->function.empty() ? "" : " in ", source->function));
    }
    if (finding.stack.size() > 1 && (complete || finding.severity == Severity::Error)) {
        const char* label = "stack";
        for (const StackFrame& frame : finding.stack) {
            printField(std::exchange(label, ""),
                       concat(frame.node, " in ", frame.function.empty() ? "the top-level graph" : frame.function));
        }
    }
    if (finding.path.size() > 1) {
        printPath(painted, finding, complete);
    }
    if (finding.instances.size() > 1) {
        printInstances(painted, finding, complete);
    }
    if (!finding.remedy.empty()) {
        printField("remedy", finding.remedy);
    }
    bool gainShown = false;
    for (const Fix& fix : finding.fixes) {
        printField("fix", fix.label + (fix.promised ? " → " + fix.promised->toString() : ""));
        gainShown |= fix.promised == finding.gain;
    }
    if (finding.gain && !gainShown) {
        printField("gain", "without this cause, " + finding.gain->toString());
    }
}

} // namespace

void printHeading(std::string_view text) { std::cout << styled(text, "1") << '\n'; }

void printField(std::string_view label, std::string_view text) {
    const std::string lead = label.empty() ? "" : concat(label, ':');
    std::cout << std::string(labelWidth - std::min(labelWidth, lead.size()), ' ')
              << styled(lead, label == "fix" ? "1;32" : "1;34") << ' ' << printable(text) << '\n';
}

void printSettings(const Prediction& prediction) {
    const Settings& settings = prediction.project.settings;
    printField("entry", prediction.entry.description);
    std::string flags = concat("TF_XLA_FLAGS=\"", prediction.flags.text, '"');
    flags += settings.setJit ? ", set_jit(True)" : "";
    flags += settings.onednn ? ", oneDNN on" : "";
    for (const std::string& optimizer : settings.disabledOptimizers) {
        flags += concat(", ", optimizer, " off");
    }
    flags += settings.rules == Rules::Legacy ? ", legacy rules" : "";
    flags += settings.target == Target::Gpu ? ", on a simulated GPU" : "";
    printField("flags", flags);
    printField("passes", settings.showRecordedClusters ? "none; these are the clusters that the file records"
                                                       : join(prediction.passes.names(), ", "));
}

void printFindings(const Prediction& prediction, std::span<const Finding> findings, bool complete) {
    for (const Finding& finding : findings) {
        printLine();
        printFinding(prediction, finding, complete);
    }
}

void throwIfFailed(const Prediction& prediction) {
    if (const auto& failure = prediction.failure) {
        throw Error(Error::Kind::Model, failure->message, failure->code);
    }
}

} // namespace jitscope
