#include "ui/window/view_link.h"

#include "engine/analysis/analysis.h"
#include "ui/canvas/outline/focus.h"
#include "ui/canvas/view/graph_view.h"
#include "ui/document/document.h"

#include <QAction>

#include <algorithm>

namespace jitscope {
namespace {

/// Whether it stops compilation, splits a cluster or has a warning.
bool isCulprit(const Analysis& analysis, WrittenId node) {
    const auto blames = [&](const Finding& finding) {
        return (finding.severity != Severity::Remark || finding.code == codes::splitsCluster) &&
               (finding.node == node || std::ranges::count(finding.instances, node) > 0);
    };
    return std::ranges::any_of(analysis.findings, blames) ||
           (analysis.entryBlockers && std::ranges::any_of(*analysis.entryBlockers, blames));
}

/// A finding gets a focus. Anything else is shown where it is.
void show(GraphView& view, const Analysis& analysis, const Spotlight& spotlight) {
    const bool hasCause = !spotlight.path.empty() || (spotlight.node && !spotlight.related.empty());
    if (!hasCause && view.hasInFocus(spotlight.node) && !isCulprit(analysis, spotlight.node)) {
        return;
    }
    if (hasCause || (spotlight.node && isCulprit(analysis, spotlight.node))) {
        view.focusOn({spotlight.node, spotlight.path, spotlight.related, !hasCause}, spotlight.pathIsCycle);
        return;
    }
    view.showPath({});
    spotlight.node ? view.reveal(spotlight.node) : view.reveal(spotlight.related);
}

} // namespace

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
        if (document.isOpen()) {
            show(view, *document.analysis(), spotlight);
        }
    });
    QObject::connect(&view, &GraphView::selectionChanged, &document, &Document::setSelection);
    QObject::connect(view.menuActions().tracing.back(), &QAction::triggered, &document,
                     [&] { document.setHighlight({}); });
}

} // namespace jitscope
