#include "engine/report/html_findings.h"

#include "engine/explain/findings/finding_text.h"
#include "engine/explain/findings/remedies.h"
#include "engine/explain/findings/wording.h"
#include "engine/formats/reading/debug_info.h"
#include "engine/graph/basics/text.h"
#include "engine/report/html_text.h"

#include "engine/graph/functions/python_name.h"
#include <algorithm>
#include <functional>

namespace jitscope {
namespace {

using markup::definition;
using markup::element;
using markup::escapedHtml;

/// More findings than this start closed, and so do longer lists of nodes.
constexpr std::size_t mostOpen = 3;
constexpr std::size_t longestOpenPath = 8;

std::string nodeLink(const Prediction& prediction, WrittenId id, std::string_view text) {
    return markup::link("node", pathOf(prediction, id), text);
}

std::string nodeAndOp(const Prediction& prediction, WrittenId id) {
    return concat(nodeLink(prediction, id, localNameOf(prediction, id)), ' ',
                  element("span", prediction.painting.painted->graph[id].op.name(), "op"));
}

std::string closedList(const Prediction& prediction, std::span<const WrittenId> nodes, std::string_view summary) {
    std::string html = concat("<details>", element("summary", summary), "<ol>");
    for (const WrittenId id : nodes.first(std::min(nodes.size(), markup::mostRows))) {
        html += concat("<li>", nodeAndOp(prediction, id), "</li>");
    }
    return concat(html, "</ol>", nodes.size() > markup::mostRows ? element("p", "The JSON report lists the rest.") : "",
                  "</details>");
}

std::string pathHtml(const Prediction& prediction, std::span<const WrittenId> path) {
    if (path.size() > longestOpenPath) {
        return closedList(prediction, path, "Through " + counted(path.size(), "node"));
    }
    std::vector<std::string> steps;
    for (const WrittenId id : path) {
        const std::string_view name = localNameOf(prediction, id);
        steps.push_back(nodeLink(prediction, id, name.substr(lastTwoParts(name))));
    }
    return join(steps, " → ");
}

/// The user's own frames, from the inside out. The text of a line is shown only where the model holds it: a model
/// from elsewhere could name any file of the user's, and reports are passed on.
std::string sourceHtml(const Prediction& prediction, const Finding& finding, const SourceLine& source) {
    constexpr std::size_t mostFrames = 4;
    std::vector<SourceFrame> frames;
    for (WrittenId id = finding.node; id && frames.empty();) {
        const WrittenGraph& graph = namingGraph(prediction, id);
        frames = sourceFramesOf(*prediction.stored, graph.functionOf(id), graph.localName(id));
        while (!frames.empty() && (frames.back().file != source.file || frames.back().line != source.line)) {
            frames.pop_back();
        }
        id = graph.enclosingCall(id);
    }
    if (frames.empty()) {
        frames.push_back({source.file, source.line, source.function});
    }
    std::ranges::reverse(frames);
    frames.erase(std::remove_if(frames.begin() + 1, frames.end(), std::not_fn(&SourceFrame::isUserCode)), frames.end());
    std::string html;
    for (const SourceFrame& frame : std::span(frames).first(std::min(frames.size(), mostFrames))) {
        html += element("div",
                        concat(html.empty() ? "" : "called from ", frame.file, ':', frame.line,
                               frame.function.empty() ? "" : " in ", frame.function),
                        html.empty() ? "" : "caller");
        html += frame.code.empty() ? "" : element("pre", trimmed(frame.code));
    }
    return html;
}

std::string locationHtml(const Prediction& prediction, const Finding& finding) {
    std::string html =
        finding.source ? definition("Source", sourceHtml(prediction, finding, *finding.source), "names") : "";
    if (finding.node) {
        const WrittenGraph& graph = namingGraph(prediction, finding.node);
        std::string place = nodeAndOp(prediction, finding.node);
        std::vector<WrittenId> calls;
        for (WrittenId id = graph.enclosingCall(finding.node); id; id = graph.enclosingCall(id)) {
            calls.push_back(id);
        }
        if (!calls.empty()) {
            place += closedList(
                prediction, calls,
                concat("in ", pythonName(graph.functionOf(finding.node)), ", within ", counted(calls.size(), "call")));
        }
        html += definition("Node", place, "names");
    }
    if (finding.path.size() > 1) {
        html += definition("Path", pathHtml(prediction, finding.path), "names");
    }
    if (finding.instances.size() > 1) {
        const std::span others = std::span(finding.instances).subspan(1);
        html += definition("Also",
                           others.size() == 1 ? nodeAndOp(prediction, others.front())
                                              : closedList(prediction, others, counted(others.size(), "other node")),
                           "names");
    }
    return html;
}

std::string codeBlock(std::string_view caption, std::string_view code) {
    std::vector<std::string> lines;
    std::ranges::transform(split(code, '\n'), std::back_inserter(lines), escapedHtml);
    return concat("<figure>", element("figcaption", caption), "<pre>", join(lines, "\n"), "</pre></figure>");
}

std::string remedyHtml(const Finding& finding) {
    std::string html = escapedHtml(finding.remedy);
    if (const Remedy* example = exampleFor(finding.remedy); example != nullptr && !example->before.empty()) {
        html += concat("<div class='example'>", codeBlock("For example, instead of", example->before),
                       codeBlock("write", example->after), "</div>");
    }
    return html.empty() ? "" : definition("Remedy", html);
}

std::string findingHtml(const Prediction& prediction, const ListedFinding& listed, std::size_t position) {
    const Finding& finding = *listed.finding;
    const FindingText text = findingText(prediction, finding, false);
    std::string note;
    std::string drawing;
    std::string outcomes;
    bool isMessage = true;
    for (const Field& field : text.fields) {
        isMessage = isMessage && isOneOf(field.label, {"note", ""});
        if (isMessage) {
            field.label.empty() ? drawing += escapedHtml(field.text) + '\n' : note = element("p", field.text);
        } else if (isOneOf(field.label, {"fix", "gain"})) {
            outcomes += definition(field.label == "fix" ? "Fix" : "Gain", escapedHtml(field.text));
        }
    }
    const bool isOpen = position == 0 || (position < mostOpen && finding.severity != Severity::Remark);
    return concat("<details class='finding ", severityName(finding.severity), "' id='finding-", position + 1, '\'',
                  isOpen ? " open" : "", "><summary>",
                  element("span", listed.isHypothetical ? "blocker" : severityName(finding.severity), "severity"),
                  element("h3", text.headline), element("span", finding.code.name, "code"), "</summary>\n",
                  listed.isHypothetical ? element("p", "This would stop jit_compile=True on the entry.") : "", note,
                  drawing.empty() ? "" : concat("<pre>", drawing, "</pre>"), "<dl>", locationHtml(prediction, finding),
                  remedyHtml(finding), outcomes, "</dl>",
                  finding.node ? concat("<p class='show'>",
                                        markup::link("finding", concat(position + 1), "Show in the graph"), "</p>")
                               : "",
                  "</details>\n");
}

} // namespace

std::string findingsHtml(const Prediction& prediction, std::span<const ListedFinding> findings) {
    std::string html = "<h2>Findings</h2>\n";
    for (std::size_t i = 0; i < findings.size(); ++i) {
        html += findingHtml(prediction, findings[i], i);
    }
    return findings.empty() ? html + "<p>Nothing is in the way.</p>\n" : html;
}

} // namespace jitscope
