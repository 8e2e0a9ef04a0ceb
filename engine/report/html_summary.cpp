#include "engine/report/html_summary.h"

#include "engine/explain/facts/whole_entry.h"
#include "engine/explain/findings/catalog.h"
#include "engine/graph/basics/text.h"
#include "engine/report/answers.h"
#include "engine/report/html_text.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

namespace jitscope {
namespace {

using markup::element;

constexpr std::size_t mostCauses = 3;
constexpr std::size_t mostLinks = 3;

std::string whereCompiled(const Analysis& analysis) {
    const Summary& summary = analysis.summary;
    if (compilesWholeEntry(*analysis.prediction)) {
        return ", with jit_compile=True on the entry";
    }
    std::vector<std::string> places;
    if (summary.clusters > 0) {
        places.push_back(counted(summary.clusters, "cluster"));
    }
    if (summary.mustCompileUnits > 0) {
        places.push_back(counted(summary.mustCompileUnits, "must-compile unit"));
    }
    return places.empty() || summary.compiledOps == 0 ? "" : ", in " + join(places, " and ");
}

std::string causesHtml(const Summary& summary, std::vector<WorkShares::Outside> causes) {
    if (causes.size() > mostCauses + 1) {
        WorkShares::Outside rest{counted(causes.size() - mostCauses, "other cause")};
        for (const WorkShares::Outside& each : std::span(causes).subspan(mostCauses)) {
            rest.share = {rest.share.ops + each.share.ops, rest.share.work + each.share.work};
        }
        causes.resize(mostCauses);
        causes.push_back(std::move(rest));
    }
    std::string html;
    for (const auto& [cause, share] : causes) {
        html += concat("<li>", element("b", share.percentOf(summary)), ' ',
                       markup::escapedHtml(concat(cause, " (", counted(share.ops, "op"), ')')), "</li>");
    }
    return html.empty() ? "" : concat("<ul class='causes'><li>Left out:</li>", html, "</ul>");
}

std::string answerHtml(const Answer& answer, std::span<const ListedFinding> findings) {
    // In the order of Answer::Tone. The signs say what the colours do.
    constexpr std::array styles{"predicted", "doubtful", "bad", "open", "recorded"};
    constexpr std::array signs{"✓", "?", "✕", "–", "i"};
    const auto tone = static_cast<std::size_t>(answer.tone);
    std::string html =
        concat("<article class='answer ", styles[tone], "'>", element("h2", answer.question),
               "<p class='verdict'><i aria-hidden='true'>", signs[tone], "</i>", element("b", answer.verdict), "</p>",
               element("p", answer.detail), answer.command.empty() ? "" : element("code", answer.command, "command"));
    std::vector<std::string> links;
    std::set<std::string> titles;
    for (const std::size_t position : answer.findings) {
        const std::string title = titleOf(findings[position].finding->code);
        if (links.size() < mostLinks && titles.insert(title).second) {
            links.push_back(markup::link("section", concat("finding-", position + 1), title));
        }
    }
    const bool isMeasurable = answer.tone == Answer::Tone::Open || answer.tone == Answer::Tone::Recorded;
    if (!links.empty()) {
        html +=
            concat("<p class='see'>", isMeasurable ? element("b", "Beware:") : "See:", ' ', join(links, " · "), "</p>");
    }
    return html + "</article>\n";
}

} // namespace

std::string workHtml(const Analysis& analysis, const WorkShares& shares) {
    const Summary& summary = analysis.summary;
    if (summary.ops == 0) {
        return concat("<section class='work'>",
                      element("p",
                              analysis.wouldFail() ? "TensorFlow would fail on this model" : "No op computes anything",
                              "lead"),
                      "</section>\n");
    }
    const long thousandths = std::lround(1000 * shares.compiled.fractionOf(summary));
    const bool failsAnyway = analysis.wouldFail() && summary.compiledOps > 0;
    return concat("<section class='work'><p class='lead'>", element("b", shares.compiled.percentOf(summary)),
                  " of the work ", failsAnyway ? "would be compiled, but TensorFlow would fail " : "is compiled ",
                  element("span", concat(summary.compiledOps, " of ", summary.ops, summary.ops == 1 ? " op" : " ops",
                                         whereCompiled(analysis))),
                  "</p><div class='bar", failsAnyway ? " fails" : "",
                  "' aria-hidden='true'><i style='width:", thousandths / 10, '.', thousandths % 10, "%'></i></div>",
                  causesHtml(summary, shares.outside), "</section>\n");
}

std::string answersHtml(const Analysis& analysis, std::span<const ListedFinding> findings) {
    std::string html = "<section class='answers'>\n";
    for (const Answer& answer : answersFor(analysis, findings)) {
        html += answerHtml(answer, findings);
    }
    return html + "</section>\n";
}

} // namespace jitscope
