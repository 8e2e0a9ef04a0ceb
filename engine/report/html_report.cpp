#include "engine/report/html_report.h"

#include "engine/explain/findings/finding_text.h"
#include "engine/graph/basics/text.h"
#include "engine/report/html_clusters.h"
#include "engine/report/html_findings.h"
#include "engine/report/html_graph.h"
#include "engine/report/html_summary.h"
#include "engine/report/html_text.h"
#include "engine/report/html_tuning.h"

#include <absl/strings/escaping.h>

#include <array>
#include <charconv>

namespace jitscope {
namespace embedded {
std::string_view reportPageStyle();
std::string_view reportGraphStyle();
std::string_view reportScript();
/// SHA-256, in hexadecimal.
std::string_view reportScriptChecksum();
} // namespace embedded
namespace {

using markup::element;

struct Section {
    std::string_view id;
    std::string_view title;
    /// Empty where there is nothing to say.
    std::string html;
};

std::string securityPolicy() {
    const std::string_view digits = trimmed(embedded::reportScriptChecksum());
    std::string checksum(digits.size() / 2, '\0');
    for (std::size_t i = 0; i < checksum.size(); ++i) {
        unsigned byte = 0;
        std::from_chars(&digits[2 * i], &digits[2 * i] + 2, byte, 16);
        checksum[i] = static_cast<char>(byte);
    }
    return concat(
        "default-src 'none'; base-uri 'none'; form-action 'none'; style-src 'unsafe-inline'; script-src 'sha256-",
        absl::Base64Escape(checksum), '\'');
}

/// A SavedModel goes by its folder.
std::string titleOf(const Model& model) {
    std::filesystem::path path = model.path;
    if (!path.has_filename() || path.filename().string().starts_with("saved_model.pb")) {
        path = path.parent_path();
    }
    return path.has_filename() ? path.filename().string() : model.path.empty() ? "Model" : model.path.string();
}

std::string setUpHtml(const Prediction& prediction) {
    std::string html = "<h2>Set-up</h2>\n<dl class='set-up'>";
    if (!prediction.model->path.empty()) {
        html += markup::definition("model", markup::escapedHtml(prediction.model->path.string()), "names");
    }
    for (const Field& field : settingsText(prediction)) {
        html += markup::definition(field.label, markup::escapedHtml(field.text), field.label == "flags" ? "names" : "");
    }
    return html + "</dl>\n";
}

} // namespace

std::string htmlReport(const Analysis& analysis, const ReportPicture& picture) {
    const Prediction& prediction = *analysis.prediction;
    const std::vector<ListedFinding> findings = listedFindings(analysis);
    const WorkShares shares = workSharesOf(analysis);
    const std::array<Section, 5> sections{
        {{"measured", "Measured", tuningHtml(prediction)},
         {"findings", "Findings", findingsHtml(prediction, findings)},
         {"graph", "Graph", graphHtml(analysis, picture.views, findings)},
         {"clusters", "Clusters", clustersHtml(analysis, shares, picture)},
         {"set-up", "Set-up", setUpHtml(prediction) + sourceChangesHtml(prediction)}}};
    std::string contents;
    std::string body;
    for (const Section& section : sections) {
        if (!section.html.empty()) {
            contents += markup::link("section", section.id, section.title);
            body += concat("<section id='", section.id, "'>", section.html, "</section>\n");
        }
    }
    const std::string title = titleOf(*prediction.model);
    return concat(
        "<!DOCTYPE html>\n<html lang='en'><head><meta charset='utf-8'>\n"
        "<meta http-equiv='Content-Security-Policy' content=\"",
        securityPolicy(), "\">\n<meta name='viewport' content='width=device-width'>\n",
        element("title", title + " · Jitscope"), "\n<style>\n", embedded::reportPageStyle(),
        embedded::reportGraphStyle(), "</style></head>\n<body><header><div>", element("h1", title),
        element("p", prediction.entry.description), "</div><nav aria-label='Sections'>", contents,
        "</nav></header>\n<main>\n", workHtml(analysis, shares), answersHtml(analysis, findings), body,
        "</main>\n<footer>Jitscope predicted the clusters, the findings and the gains of fixes without running "
        "the model. Work is an estimate of the arithmetic, in which an unknown size counts as 1 and a loop "
        "once. It is no measure of time.</footer>\n<script type='module'>",
        embedded::reportScript(), "</script></body></html>\n");
}

} // namespace jitscope
