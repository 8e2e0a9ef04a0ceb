#include "engine/report/view_json.h"

#include "engine/explain/findings/catalog.h"
#include "engine/explain/findings/source_line.h"
#include "engine/explain/findings/wording.h"
#include "engine/graph/basics/text.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

namespace jitscope {
namespace {

using nlohmann::json;

template <typename Ids> json numbersOf(const Ids& ids) {
    json numbers = json::array();
    for (const auto id : ids) {
        numbers.push_back(id.value());
    }
    return numbers;
}

/// Why a node is not compiled, or not there any more.
std::string whyText(const Prediction& prediction, const ReportView::Node& node) {
    const Fate fate = prediction.fates.contains(node.painted) ? prediction.fates[node.painted] : Fate();
    const RewrittenId runs = node.rewritten ? node.rewritten : fate.node;
    const Clustering& clustering = prediction.clustering;
    const bool isLeftOut = node.rewritten || fate.kind == Fate::Kind::LeftOut || fate.kind == Fate::Kind::Fused;
    Code cause = node.rewritten ? Code() : fate.reason;
    std::string_view op = node.op;
    if (isLeftOut && fate.kind != Fate::Kind::MustCompile && clustering.reasonOf.contains(runs) &&
        !clustering.clusterOf[runs]) {
        cause = causeOf(prediction, runs);
        op = prediction.graph[runs].op.name();
    }
    return cause ? asSentence(reasonOf(cause, op)) : "";
}

json nodeJson(const Prediction& prediction, const ReportView::Node& node) {
    const std::optional<SourceLine> source = node.painted ? sourceOf(prediction, node.painted) : std::nullopt;
    return json::array({printable(node.name), printable(node.op), printable(node.type), node.box.value(),
                        node.category.value(), printable(whyText(prediction, node)),
                        source ? printable(concat(source->file, ':', source->line)) : "", numbersOf(node.inputs)});
}

json boxJson(const ReportView::Box& box) {
    // In millionths, rounded up so that a little is not none.
    const long share = std::lround(std::ceil(1e6 * std::min(box.share, 1.0)));
    const ReportView::Sheet& sheet = box.sheet;
    return json::array({box.parent.value(), box.owner.value(), box.node.value(), printable(box.title), box.size, share,
                        numbersOf(box.categories),
                        sheet.svg.empty() ? json() : json::array({sheet.width, sheet.height, sheet.svg})});
}

} // namespace

std::string viewJson(const Analysis& analysis, const ReportView& view, std::span<const ListedFinding> findings) {
    json categories = json::array();
    for (const ReportView::Category& category : view.categories) {
        categories.push_back(json::array({category.label, category.look, category.colour, category.isCluster}));
    }
    json boxes = json::array();
    for (const ReportView::Box& box : view.boxes) {
        boxes.push_back(boxJson(box));
    }
    json nodes = json::array();
    for (const ReportView::Node& node : view.nodes) {
        nodes.push_back(nodeJson(*analysis.prediction, node));
    }
    json named = json::array();
    for (const ListedFinding& listed : findings) {
        std::vector<ReportView::NodeId> shown;
        for (const WrittenId id : nodesNamedBy(*listed.finding)) {
            if (view.nodeOf.contains(id) && view.nodeOf[id]) {
                shown.push_back(view.nodeOf[id]);
            }
        }
        named.push_back(numbersOf(shown));
    }
    return json::array({std::move(categories), std::move(boxes), std::move(nodes), std::move(named)}).dump();
}

} // namespace jitscope
