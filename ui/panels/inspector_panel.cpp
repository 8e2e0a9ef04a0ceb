#include "ui/panels/inspector_panel.h"

#include "engine/analysis/analysis.h"
#include "ui/canvas/colours/categories.h"
#include "ui/canvas/view/graph_view.h"
#include "ui/panels/inspection.h"

namespace jitscope {
namespace {

Paragraphs timesOf(std::span<const WrittenId> nodes, const GraphView& view) {
    Paragraphs page{{Paragraph::Kind::Heading, InspectorPanel::tr("Time")}};
    for (const ColourMode mode : timeModes) {
        double sum = 0;
        if (const GraphView::Seconds seconds = view.seconds(mode)) {
            std::ranges::for_each(nodes, [&](WrittenId id) { sum += seconds->contains(id) ? (*seconds)[id] : 0; });
        }
        if (sum != 0) {
            page.push_back({Paragraph::Kind::Field, sourceOfTimes(mode), durationText(sum, mode)});
        }
    }
    return page.size() > 1 ? page : Paragraphs();
}

} // namespace

InspectorPanel::InspectorPanel(Document& document, const GraphView& view)
    : Panel(document), m_view(view), m_details(new DetailsView(tr("Inspector"), document)) {
    arrange({.body = m_details});
    setFocusProxy(m_details);
    connect(&document, &Document::graphChanged, this, [this] { m_details->setParagraphs({}); });
    connect(&document, &Document::analysisChanged, this, &InspectorPanel::invalidate);
    connect(&view, &GraphView::secondsChanged, this, &InspectorPanel::invalidate);
    connect(&document, &Document::selectionChanged, this, &InspectorPanel::invalidate);
}

void InspectorPanel::refresh() {
    const std::shared_ptr<const Analysis>& analysis = document().analysis();
    if (!analysis) {
        return;
    }
    const std::vector<WrittenId>& selection = document().selection();
    const ClusterId cluster = selection.empty() ? ClusterId() : analysis->prediction->fates[selection.front()].cluster;
    const QColor colour = cluster ? m_view.clusterColour(cluster) : QColor();
    job().start([this, analysis, selection, colour,
                 times = timesOf(selection, m_view)](const Job&) -> BackgroundJob::Delivery {
        Paragraphs page = inspect(*analysis, selection, colour);
        page.insert(std::ranges::find(page, Paragraph::Kind::Heading, &Paragraph::kind), times.begin(), times.end());
        return [this, page] { m_details->setParagraphs(page); };
    });
}

} // namespace jitscope
