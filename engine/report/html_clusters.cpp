#include "engine/report/html_clusters.h"

#include "engine/explain/figures/cluster_table.h"
#include "engine/graph/basics/text.h"
#include "engine/report/html_text.h"

#include <algorithm>

namespace jitscope {
namespace {

using markup::element;
using markup::numberCell;

std::string rowHtml(const ClusterRow& row, const WorkShare& share, const Summary& summary, std::string_view colour) {
    std::vector<std::string> keys;
    std::ranges::transform(row.keys, std::back_inserter(keys), &CompilationKey::text);
    const auto tensors = [](std::size_t count, const Estimate& bytes) {
        return numberCell(bytes.value, concat(bytes.asBytes(), " in ", count));
    };
    return concat("<tr><td class='cluster'>",
                  colour.empty() ? "" : concat("<i class='swatch coloured' style='--c:", colour, "'></i>"),
                  markup::link("cluster", row.name, row.name), "</td>",
                  numberCell(share.fractionOf(summary), share.percentOf(summary)),
                  numberCell(share.work, Estimate{share.work, row.work.isLowerBound}.asWork()),
                  numberCell(double(share.ops), concat(share.ops)), tensors(row.inputs.size(), row.inputBytes),
                  tensors(row.outputs.size(), row.outputBytes), element("td", row.extent, "names"),
                  element("td", join(keys, ", "), "prose"), "</tr>\n");
}

} // namespace

std::string clustersHtml(const Analysis& analysis, const WorkShares& shares, const ReportPicture& picture) {
    if (shares.clusters.empty()) {
        return {};
    }
    std::vector<ClusterRow> rows = clusterTable(*analysis.prediction, analysis.shapes);
    std::ranges::stable_sort(rows, std::greater(), [&](const ClusterRow& row) {
        return shares.clusters[row.id].fractionOf(analysis.summary);
    });
    std::string body;
    for (const ClusterRow& row : std::span(rows).first(std::min(markup::mostRows, rows.size()))) {
        body += rowHtml(row, shares.clusters[row.id], analysis.summary,
                        picture.clusterColours.contains(row.id) ? picture.clusterColours[row.id] : "");
    }
    return concat("<h2>Clusters</h2>\n",
                  markup::table("Clusters",
                                {{"Cluster"},
                                 {"Share", true},
                                 {"Work", true},
                                 {"Ops", true},
                                 {"Inputs", true},
                                 {"Outputs", true},
                                 {"Where"},
                                 {"Compiled again for"}},
                                body),
                  rows.size() > markup::mostRows
                      ? element("p", concat("These have the most work. The JSON report lists all ",
                                            counted(rows.size(), "cluster"), '.'))
                      : "");
}

} // namespace jitscope
