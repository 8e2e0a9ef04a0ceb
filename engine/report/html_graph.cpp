#include "engine/report/html_graph.h"

#include "engine/formats/disk/gzip.h"
#include "engine/graph/basics/text.h"
#include "engine/report/html_text.h"
#include "engine/report/view_json.h"

#include <absl/strings/escaping.h>

namespace jitscope {
namespace embedded {
std::string_view reportGraphControls();
}
namespace {

using markup::element;

constexpr std::size_t mostClustersInLegend = 6;

constexpr std::string_view arrowHeads =
    "<defs><marker id='arrow' viewBox='0 0 8 8' refX='7' refY='4' markerWidth='8' markerHeight='8' orient='auto' "
    "markerUnits='userSpaceOnUse'><path d='M0 .5 8 4 0 7.5z'/></marker>"
    "<marker id='lit-arrow' viewBox='0 0 8 8' refX='6' refY='4' markerWidth='10' markerHeight='10' orient='auto' "
    "markerUnits='userSpaceOnUse'><path d='M0 .5 8 4 0 7.5z'/></marker></defs>";

std::string legendHtml(const ReportView& view) {
    std::string compiled;
    std::string others;
    std::size_t clusters = 0;
    for (const ReportView::Category& each : view.categories) {
        if (each.isCluster && ++clusters > mostClustersInLegend) {
            continue;
        }
        (each.tag.empty() ? others : compiled) += concat(
            "<li><i class='swatch ", each.look, '\'',
            each.colour.empty() ? "" : concat(" style='--c:", each.colour, '\''), '>', markup::escapedHtml(each.tag),
            "</i>", each.isCluster ? markup::link("cluster", each.label, each.label) : markup::escapedHtml(each.label),
            "</li>");
    }
    if (clusters > mostClustersInLegend) {
        compiled += concat(
            "<li>", markup::link("section", "clusters", concat("and ", clusters - mostClustersInLegend, " more")),
            "</li>");
    }
    const auto badge = [&](std::string_view style, std::string_view meaning) {
        const bool isUsed =
            view.boxes[ReportView::BoxId(0)].sheet.svg.find(concat("class='badge ", style)) != std::string::npos;
        return isUsed ? concat("<li><i class='badge ", style, "'>!</i>", meaning, "</li>") : "";
    };
    return concat("<ul class='legend' aria-label='Legend'>", compiled, others, badge("error", "Stops compilation"),
                  badge("warning", "Splits a cluster, or has a warning"), "</ul>\n");
}

} // namespace

std::string graphHtml(const Analysis& analysis, std::span<const ReportView> views,
                      std::span<const ListedFinding> findings) {
    if (views.empty()) {
        return {};
    }
    const ReportView::Sheet& first = views.front().boxes[ReportView::BoxId(0)].sheet;
    std::string html =
        concat("<h2>Graph</h2>\n<div id='explorer'>", embedded::reportGraphControls(),
               "<div id='stage' tabindex='0' role='img' aria-label='The graph'><svg viewBox='0 0 ", first.width, ' ',
               first.height, "' style='--width:", first.width, "px'>", arrowHeads, "<g id='sheet'>", first.svg,
               "</g></svg></div>\n", legendHtml(views.front()), "</div>\n",
               element("p", "With scripts on, the groups of this graph open, and it can be searched.", "no-script"));
    bool isCut = false;
    for (const ReportView& view : views) {
        // Base64 has no character that could end the element, whatever the names are.
        html += concat("<script type='application/gzip' data-view='", view.key, "' data-label='", view.label, "'>",
                       absl::Base64Escape(gzip(viewJson(analysis, view, findings))), "</script>\n");
        isCut = isCut || view.isCut;
    }
    return isCut
               ? html + element("p", "The graph is too large for one page, so some groups do not open and their nodes "
                                     "are not searched. Jitscope's window shows all of it.")
               : html;
}

} // namespace jitscope
