#include "ui/panels/finding_details.h"

#include "engine/explain/findings/remedies.h"
#include "engine/graph/basics/text.h"
#include "ui/document/qt_text.h"
#include "ui/panels/widgets/row_model.h"

#include <QFileInfo>

#include "engine/explain/findings/wording.h"
#include "engine/formats/reading/debug_info.h"
#include "engine/graph/functions/python_name.h"
#include <set>

namespace jitscope {
namespace {

using Kind = Paragraph::Kind;

/// Only a Python file is read, since the model chooses the path.
QString quotedLine(const SourceLine& source) {
    constexpr qint64 largestFile = 4 << 20;
    QFile file(toQt(source.file));
    const QFileInfo info(file);
    if (!info.isAbsolute() || !info.isFile() || info.suffix() != "py" || info.size() > largestFile ||
        !file.open(QFile::ReadOnly)) {
        return {};
    }
    return displayText(file.readAll().split('\n').value(source.line - 1).trimmed().toStdString());
}

void addStackTrace(Paragraphs& page, const Finding& finding, const Prediction& prediction) {
    const WrittenGraph& painted = *prediction.painting.painted;
    const std::vector<WrittenId> calls = callStack(prediction, finding);
    const std::size_t skipped = calls.size() - std::min(calls.size(), maxListedNodes);
    Paragraphs trace{{Kind::Heading, DetailsView::tr("Stack trace")}};
    if (skipped > 0) {
        trace.push_back({Kind::Note, toQt(counted(skipped, "outer call"))});
    }
    // The stack of a node repeats that of the call around it.
    std::set<std::pair<std::string, int>> shown;
    for (const WrittenId call : std::span(calls).subspan(skipped)) {
        for (const SourceFrame& frame :
             sourceFramesOf(*prediction.stored, painted.functionOf(call), localNameOf(prediction, call))) {
            if (frame.isUserCode() && shown.size() < maxListedNodes && shown.emplace(frame.file, frame.line).second) {
                addSourceLine(trace, {frame.file, frame.line, frame.function});
            }
        }
        trace.push_back(nodeLink(prediction, call, frameText(painted.functionOf(call))));
        trace.back().text = displayText(painted.localName(call));
    }
    // Frames inside a function that could not be opened have no node to jump to.
    for (std::size_t depth = calls.size(); depth < std::min(finding.stack.size(), maxListedNodes); ++depth) {
        trace.push_back(
            {Kind::Field, displayText(finding.stack[depth].node), frameText(finding.stack[depth].function)});
    }
    if (calls.size() > 1 || finding.stack.size() > 1 || shown.size() > 1) {
        page.insert(page.end(), trace.begin(), trace.end());
    }
}

void addCode(Paragraphs& page, const QString& heading, std::string_view code) {
    page.push_back({Kind::Heading, heading});
    for (const std::string_view line : split(code, '\n')) {
        page.push_back({Kind::Code, toQt(line)});
    }
}

} // namespace

QString nodeName(const Prediction& prediction, WrittenId painted) {
    // A compile region renames some of its members for the export.
    const GraphOf<WrittenId>& written = prediction.written->graph;
    return displayText((painted.index() < written.size() ? written : prediction.painting.painted->graph)[painted].name);
}

Paragraph nodeLink(const Prediction& prediction, WrittenId painted, const QString& note) {
    return {.kind = Kind::Link,
            .text = nodeName(prediction, painted),
            .value = note.isEmpty() ? displayText(prediction.painting.painted->graph[painted].op.name()) : note,
            .action = [painted](Document& document) { document.reveal({.node = painted}); }};
}

void addNodeList(Paragraphs& page, const QString& heading, const Prediction& prediction,
                 std::span<const WrittenId> nodes) {
    if (nodes.empty()) {
        return;
    }
    page.push_back({Kind::Heading, heading});
    for (const WrittenId node : nodes.first(std::min(nodes.size(), maxListedNodes))) {
        if (node) {
            page.push_back(nodeLink(prediction, node));
        }
    }
    if (nodes.size() > maxListedNodes) {
        page.push_back({Kind::Note, moreRow(nodes.size() - maxListedNodes).cells.front().text});
    }
}

std::vector<WrittenId> callStack(const Prediction& prediction, const Finding& finding) {
    std::vector<WrittenId> calls;
    for (WrittenId node = finding.node; node; node = prediction.painting.painted->enclosingCall(node)) {
        calls.push_back(node);
    }
    std::ranges::reverse(calls);
    return calls;
}

QString frameText(std::string_view function) {
    return function.empty() ? DetailsView::tr("at top level")
                            : DetailsView::tr("in %1").arg(displayText(pythonName(function)));
}

void addSourceLine(Paragraphs& page, const SourceLine& source) {
    page.push_back(
        {.kind = Kind::Link,
         .text = displayText(concat(std::filesystem::path(source.file).filename().string(), ':', source.line)),
         .value = source.function.empty() ? QString() : frameText(source.function),
         .action = [source](Document& document) { emit document.editorWanted(toQt(source.file), source.line); }});
    if (const QString code = quotedLine(source); !code.isEmpty()) {
        page.push_back({Kind::Code, code});
    }
}

Spotlight spotlightOf(const Finding& finding) {
    return {.node = finding.node,
            .path = finding.path,
            .related = finding.related,
            .pathIsCycle = finding.code.name.find("cycle") != std::string_view::npos};
}

void applyFix(Document& document, const Fix& fix) { document.edit(displayText(fix.label), fix.edits); }

void addExplanation(Paragraphs& page, const Finding& finding) {
    page.push_back({Kind::Text, displayText(finding.message)});
    if (!finding.remedy.empty()) {
        page.push_back({Kind::Text, DetailsView::tr("Remedy: %1").arg(displayText(finding.remedy))});
    }
    if (const Remedy* example = exampleFor(finding.remedy)) {
        addCode(page, DetailsView::tr("Before"), example->before);
        addCode(page, DetailsView::tr("After"), example->after);
    }
}

void addFixes(Paragraphs& page, std::span<const Fix> fixes, const Summary& now) {
    for (const Fix& fix : fixes) {
        page.push_back({.kind = Kind::Button, .text = displayText(fix.label), .action = [fix](Document& document) {
                            applyFix(document, fix);
                        }});
        if (fix.promised) {
            page.push_back({Kind::Note, DetailsView::tr("Gives %1").arg(toQt(fix.promised->toString(&now)))});
        }
    }
}

void addEvidence(Paragraphs& page, const Finding& finding, const Prediction& prediction) {
    addStackTrace(page, finding, prediction);
    if (!finding.path.empty()) {
        const Spotlight spotlight = spotlightOf(finding);
        addNodeList(page, spotlight.pathIsCycle ? DetailsView::tr("Cycle") : DetailsView::tr("Path"), prediction,
                    finding.path);
        page.push_back({.kind = Kind::Button,
                        .text = DetailsView::tr("Draw it on the graph"),
                        .action = [spotlight](Document& document) {
                            document.reveal({.path = spotlight.path, .pathIsCycle = spotlight.pathIsCycle});
                        }});
    }
    addNodeList(page, DetailsView::tr("Related"), prediction, finding.related);
}

} // namespace jitscope
