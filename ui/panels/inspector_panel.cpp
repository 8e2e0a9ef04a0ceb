#include "ui/panels/inspector_panel.h"

#include "engine/analysis/analysis.h"
#include "ui/canvas/view/graph_view.h"
#include "ui/panels/inspection.h"

namespace jitscope {

InspectorPanel::InspectorPanel(Document& document, const GraphView& view)
    : Panel(document), m_view(view), m_details(new DetailsView(tr("Inspector"), document)) {
    arrange({.body = m_details});
    setFocusProxy(m_details);
    connect(&document, &Document::graphChanged, this, [this] { m_details->setParagraphs({}); });
    connect(&document, &Document::analysisChanged, this, &InspectorPanel::invalidate);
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
    job().start([this, analysis, selection, colour](const Job&) -> BackgroundJob::Delivery {
        return [this, page = inspect(*analysis, selection, colour)] { m_details->setParagraphs(page); };
    });
}

} // namespace jitscope
