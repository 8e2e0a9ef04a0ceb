#include "ui/window/view_link.h"

#include "ui/canvas/view/graph_view.h"
#include "ui/document/document.h"

#include <QAction>

namespace jitscope {

void linkViewToDocument(GraphView& view, Document& document) {
    const auto follow = [&](void (Document::*changed)(), const std::function<void()>& show) {
        QObject::connect(&document, changed, &view, show);
    };
    follow(&Document::analysisChanged, [&] { view.setAnalysis(document.analysis()); });
    follow(&Document::baselineChanged, [&] { view.setBaseline(document.baseline()); });
    follow(&Document::highlightChanged, [&] { view.setHighlight(document.highlight()); });
    follow(&Document::selectionChanged, [&] {
        if (view.selection() != document.selection()) {
            view.setSelection(document.selection());
        }
    });
    QObject::connect(&document, &Document::revealed, &view, [&](const Spotlight& spotlight) {
        view.showPath(spotlight.path, spotlight.pathIsCycle);
        if (spotlight.path.empty() && spotlight.node) {
            view.reveal(spotlight.node);
        } else if (spotlight.path.empty() && !spotlight.related.empty()) {
            view.reveal(spotlight.related);
        }
    });
    QObject::connect(&view, &GraphView::selectionChanged, &document, &Document::setSelection);
    QObject::connect(view.menuActions().tracing.back(), &QAction::triggered, &document,
                     [&] { document.setHighlight({}); });
}

} // namespace jitscope
