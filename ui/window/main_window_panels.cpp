// The panels of MainWindow, and how they work together.

#include "engine/analysis/analysis.h"
#include "ui/panels/changes_panel.h"
#include "ui/panels/clusters_panel.h"
#include "ui/panels/flags_panel.h"
#include "ui/panels/inspector_panel.h"
#include "ui/panels/ops_panel.h"
#include "ui/panels/problems_panel.h"
#include "ui/panels/profile_panel.h"
#include "ui/panels/run_panel.h"
#include "ui/panels/scopes_panel.h"
#include "ui/panels/search_panel.h"
#include "ui/panels/verdict_bar.h"
#include "ui/panels/widgets/controls.h"
#include "ui/panels/widgets/icons.h"
#include "ui/window/header/header_bar.h"
#include "ui/window/lost_check_banner.h"
#include "ui/window/main_window_parts.h"
#include "ui/window/measure/measure_panel.h"
#include "ui/window/shared_inputs.h"
#include "ui/window/workspace.h"

#include <QAction>
#include <QLineEdit>
#include <QUndoView>
#include <QVBoxLayout>
#include <algorithm>

namespace jitscope {
namespace {

QUndoView* historyView(QUndoStack& stack) {
    auto* history = named(new QUndoView(&stack), MainWindow::tr("History"));
    history->setEmptyLabel(MainWindow::tr("As opened"));
    history->setCleanIcon(icon("save"));
    history->setIconSize({14, 14});
    history->setFrameShape(QFrame::NoFrame);
    history->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    return history;
}

} // namespace

void MainWindow::addPanels() {
    using enum Workspace::Place;
    Parts& parts = *m_parts;
    Document& document = parts.document;
    parts.workspace = new Workspace(parts.view);
    auto* column = new QVBoxLayout(parts.modelPage);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(parts.workspace, 1);
    parts.searchField = filterField(tr("Search"));
    parts.scopes = new ScopesPanel(document);
    parts.problems = new ProblemsPanel(document);
    parts.inspector = new InspectorPanel(document, *parts.view);
    parts.search = new SearchPanel(document, *parts.searchField);
    parts.run = new RunPanel(document);
    parts.profile = new ProfilePanel(document, *parts.view);
    auto* measure = new MeasurePanel(document, *parts.measure, *parts.view);

    Workspace& workspace = *parts.workspace;
    workspace.addPanel("problems", tr("Problems"), Side, parts.problems, "window.md#problems");
    workspace.addPanel("inspector", tr("Inspector"), Side, parts.inspector, "window.md#inspector");
    workspace.addPanel("scopes", tr("Scopes"), Side, parts.scopes, "window.md#scopes");
    workspace.addPanel("flags", tr("Flags"), Side, new FlagsPanel(document), "settings.md");
    workspace.addPanel("measure", tr("Measure"), Side, measure, "window.md#measuring");
    workspace.addPanel("clusters", tr("Clusters"), Bottom, new ClustersPanel(document, *parts.view),
                       "window.md#panels");
    workspace.addPanel("ops", tr("Ops"), Bottom, new OpsPanel(document), "window.md#panels");
    workspace.addPanel("changes", tr("Changes"), Bottom, new ChangesPanel(document, parts.model->baselineActions()),
                       "window.md#changes");
    workspace.addPanel("search", tr("Search"), Bottom, parts.search, "window.md#search");
    workspace.addPanel("run", tr("Run"), Bottom, parts.run, "running.md#the-run-panel");
    workspace.addPanel("profile", tr("Profile"), Bottom, parts.profile, "window.md#profiles");
    workspace.addPanel("history", tr("History"), Bottom, historyView(document.undoStack()), "window.md#panels");
    workspace.restoreLayout(parts.preferences.layout);
    workspace.setLocked(parts.preferences.panelsAreLocked);
    setManualPage(*parts.view, "graph-view.md");
    setManualPage(*parts.searchField, "window.md#search");

    parts.header = new HeaderBar(parts.context, *parts.measure, *parts.problems, *parts.exports->modelAction());
    connect(parts.header, &HeaderBar::measurePanelWanted, measure, &Panel::attentionWanted);
    column->insertWidget(0, parts.header);
}

void MainWindow::connectPanels() {
    Parts& parts = *m_parts;
    Document& document = parts.document;
    parts.problems->setMeasuresGains(parts.preferences.measuresGains);
    parts.problems->verdictBar().setPython([&parts] { return parts.preferences.python; });
    parts.status->watch(parts.problems->verdictBar().job(), tr("Asking TensorFlow"));
    parts.status->watch(parts.profile->readJob(), tr("Reading the profile"));
    parts.status->watch(parts.problems->gainsJob(), tr("Predicting gains"));
    connect(&parts.profile->readJob(), &BackgroundJob::failed, &document, &Document::openFailed);
    watchForLostChecks(parts.context);
    shareInputs(*parts.run, measurements());
    connect(&*parts.selection, &SelectionActions::inspectorWanted, parts.inspector, &Panel::attentionWanted);
    connect(parts.view, &GraphView::selectionChanged, this, [&parts](const std::vector<WrittenId>& nodes) {
        // The other panels at the side are forms, which the user may be selecting for.
        if (!nodes.empty() && parts.problems->isOnScreen()) {
            Workspace::raisePanel(parts.inspector);
        }
    });
    const auto leadWithProblems = [&parts, &document] {
        if (document.isOpen() && !document.previousAnalysis() && !document.project().tuning) {
            const Analysis& analysis = *document.analysis();
            const bool hasProblems =
                analysis.blockerCount() > 0 || std::ranges::any_of(analysis.findings, [](const Finding& each) {
                    return each.severity != Severity::Remark;
                });
            Workspace::raisePanel(hasProblems ? static_cast<QWidget*>(parts.problems) : parts.inspector);
        }
    };
    connect(&document, &Document::modelChanged, this, leadWithProblems, Qt::QueuedConnection);
    // It says which scope the brush paints.
    connect(parts.tools->toolActions()[1], &QAction::triggered, parts.scopes,
            [&parts] { Workspace::raisePanel(parts.scopes); });
    connect(parts.run, &RunPanel::timesChanged, parts.view, [&parts](const IdVector<WrittenId, double>& seconds) {
        parts.view->setSeconds(ColourMode::EngineTime,
                               seconds.empty() ? nullptr
                                               : std::make_shared<const IdVector<WrittenId, double>>(seconds));
        parts.measure->colourBy(ColourMode::EngineTime);
    });
    // Predicting each remedy would take a core from the timing.
    connect(&measurements().job(), &BackgroundJob::runningChanged, parts.problems, [&parts](bool isMeasuring) {
        parts.problems->setMeasuresGains(parts.preferences.measuresGains && !isMeasuring);
    });
    const auto leaveSearch = [&parts] {
        if (parts.search->isOnScreen()) {
            parts.workspace->leavePanel(parts.search);
        }
        parts.view->setFocus();
    };
    connect(parts.search, &SearchPanel::left, this, leaveSearch);
    connect(&document, &Document::modelChanged, this, leaveSearch, Qt::QueuedConnection);
}

} // namespace jitscope
