#include "engine/report/html_tuning.h"

#include "engine/explain/facts/units.h"
#include "engine/graph/basics/text.h"
#include "engine/live/parts/part_text.h"
#include "engine/live/tune/tuning.h"
#include "engine/report/html_text.h"
#include "engine/scopes/wrapped_call.h"

#include <algorithm>

namespace jitscope {
namespace {

using markup::element;

/// The calls and regions that the project, and not the file, has made code that must be compiled.
std::vector<live::Part> editedParts(const Prediction& prediction) {
    const GraphOf<WrittenId>& written = prediction.written->graph;
    std::vector<live::Part> parts;
    for (MustCompileUnit& unit : mustCompileUnits(prediction)) {
        std::erase_if(unit.members, [&](WrittenId id) { return id.index() >= written.size(); });
        const auto isSavedSo = [&](WrittenId id) {
            return written[id].attrs[paintAttrs::region] ||
                   (unit.isCall() && !prediction.project.jitCompileCalls.contains(written[id].name));
        };
        if (unit.node && !unit.members.empty() && !isSavedSo(unit.members.front())) {
            parts.push_back(std::move(unit.members));
        }
    }
    return parts;
}

std::vector<std::string> sourceChanges(const Prediction& prediction) {
    const Project& project = prediction.project;
    if (project.settings.jitCompile == true) {
        return {"Give the entry @tf.function(jit_compile=True)."};
    }
    std::vector<std::string> changes;
    const Function* entry = prediction.written->graph.library().findFunction(prediction.entry.function);
    if (project.settings.jitCompile == false && entry != nullptr &&
        (entry->attrs[paintAttrs::mustCompile].isTrue() || wrappedJitCompileCall(*prediction.written))) {
        changes.emplace_back("Take jit_compile=True off the entry.");
    }
    for (const auto& [path, compiles] : project.jitCompileCalls) {
        if (!compiles && prediction.written->graph.find(path)) {
            changes.push_back(concat("Take jit_compile=True off the tf.function that '", path, "' calls."));
        }
    }
    for (const live::Part& part : editedParts(prediction)) {
        changes.push_back(live::sourceAdvice(prediction, part));
    }
    return changes;
}

} // namespace

std::string tuningHtml(const Prediction& prediction) {
    const std::optional<TuningRecord>& record = prediction.project.tuning;
    if (!record) {
        return {};
    }
    const bool isCurrent = live::isAsTuned(prediction);
    std::string html = element("h2", isCurrent ? "Measured" : "Measured earlier") + '\n';
    if (!isCurrent) {
        html += element("p",
                        "The model, the edits or the settings have changed since. These times are not those of the "
                        "set-up in this report.",
                        "stale");
    }
    html += element("p", concat("With ", record->measuredWith, ". Inputs: ", record->inputs, '.'));
    std::string rows;
    for (const TuningRecord::SetUp& each : record->setUps) {
        const auto time = [](double milliseconds) {
            return milliseconds > 0 ? markup::numberCell(milliseconds, live::timeText(milliseconds)) : "<td></td>";
        };
        rows += concat(each.outcome == "winner" ? "<tr class='winner'>" : "<tr>", element("td", each.name, "prose"),
                       element("td", each.outcome), time(each.step), time(each.firstCall), "</tr>\n");
    }
    return html + markup::table("Set-ups", {{"Set-up"}, {"Outcome"}, {"A step", true}, {"First call", true}}, rows);
}

std::string sourceChangesHtml(const Prediction& prediction) {
    std::string items;
    for (const std::string& change : sourceChanges(prediction)) {
        items += element("li", change);
    }
    return items.empty() ? "" : concat("<h3>The same in the source</h3>\n<ul>", items, "</ul>\n");
}

} // namespace jitscope
