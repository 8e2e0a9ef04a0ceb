#include "app/finding_output.h"

#include "app/columns.h"
#include "app/output.h"
#include "engine/explain/findings/finding_text.h"
#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"
#include "engine/predict/anchors/following.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <limits>
#include <set>

namespace jitscope {
namespace {

constexpr std::size_t labelWidth = 9;

bool usesColour() {
    const auto variable = [](const char* name) {
        const char* value = std::getenv(name);
        return std::string_view(value ? value : "");
    };
    static const bool uses = isatty(STDOUT_FILENO) != 0 && variable("NO_COLOR").empty() && variable("TERM") != "dumb";
    return uses;
}

std::string styled(std::string_view text, std::string_view style) {
    return usesColour() && !style.empty() ? concat("\x1b[", style, 'm', text, "\x1b[0m") : std::string(text);
}

std::string_view styleOf(Severity severity) {
    return severity == Severity::Error ? "1;31" : severity == Severity::Warning ? "1;33" : "1;36";
}

/// Lines are broken only for a terminal, so that a log can be searched for a whole message.
std::size_t lineWidth() {
    constexpr std::size_t narrowest = 40;
    winsize size{};
    const bool isKnown = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col >= narrowest;
    return isKnown ? size.ws_col : std::numeric_limits<std::size_t>::max();
}

/// Continues a line that already has `column` characters. Later lines start under the text of fields.
void printWrapped(std::string_view text, std::size_t column, std::string_view style) {
    static const std::size_t width = lineWidth();
    const std::string safe = printable(text);
    std::string line;
    bool isFirst = true;
    for (const std::string_view word : split(safe, ' ')) {
        if (!isFirst && column + displayWidth(word) >= width) {
            std::cout << styled(std::exchange(line, {}), style) << '\n' << std::string(labelWidth + 1, ' ');
            column = labelWidth + 1;
        } else if (!isFirst) {
            line += ' ';
            ++column;
        }
        line += word;
        column += displayWidth(word);
        isFirst = false;
    }
    std::cout << styled(line, style) << '\n';
}

} // namespace

void printHeading(std::string_view text) { printWrapped(text, 0, "1"); }

void printField(std::string_view label, std::string_view text) {
    const std::string lead = label.empty() ? "" : concat(label, ':');
    std::cout << std::string(labelWidth - std::min(labelWidth, lead.size()), ' ')
              << styled(lead, label == "fix" || label == "gain" ? "1;32" : "1;34") << ' ';
    printWrapped(text, labelWidth + 1, {});
}

void printSettings(const Prediction& prediction) {
    for (const Field& field : settingsText(prediction)) {
        printField(field.label, field.text);
    }
}

void printFindings(const Prediction& prediction, std::span<const Finding> findings, bool complete) {
    std::set<std::string_view> remediesShown;
    for (const Finding& finding : findings) {
        const FindingText text = findingText(prediction, finding, complete);
        const std::string lead = concat(severityName(finding.severity), '[', finding.code.name, "]:");
        std::cout << '\n' << styled(lead, styleOf(finding.severity)) << ' ';
        printWrapped(text.headline, lead.size() + 1, "1");
        // One example serves all the findings that share a remedy.
        const bool repeats = !remediesShown.insert(finding.remedy).second;
        bool isExample = false;
        for (const Field& field : text.fields) {
            isExample = field.label.empty() ? isExample : field.label == "before" || field.label == "after";
            if (!repeats || !isExample) {
                printField(field.label, field.text);
            }
        }
    }
}

void warnOfIdleEdits(const Prediction& prediction) {
    for (const Notice& notice : prediction.notices) {
        if (notice.code == codes::editMatchesNothing || notice.code == codes::editsFollowed) {
            printWarning(notice.message);
        }
    }
}

void warnOfIdleEdits(const OpenedModel& opened, const Job& job) {
    if (opened.project != Project{.settings = opened.project.settings}) {
        Project lowered = opened.project;
        lowered.settings.passes = Passes{.lower = true};
        warnOfIdleEdits(*predict(opened.model, std::move(lowered), job));
    }
}

void throwIfFailed(const Prediction& prediction) {
    if (const auto& failure = prediction.failure) {
        throw Error(Error::Kind::Model, failure->message, failure->code);
    }
}

} // namespace jitscope
