#include "ui/canvas/view/view_actions.h"

#include <QAction>
#include <QActionGroup>

namespace jitscope {
namespace {

struct ActionText {
    const char* name;
    QString text;
    /// Separated by "; ".
    const char* keys;
    QString tip;
};

QList<QAction*> makeActions(QWidget& view, std::initializer_list<ActionText> texts) {
    QList<QAction*> actions;
    for (const ActionText& text : texts) {
        auto* action = new QAction(text.text, &view);
        action->setObjectName(QLatin1String(text.name));
        action->setStatusTip(text.tip);
        if (*text.keys != '\0') {
            action->setShortcuts(QKeySequence::listFromString(QLatin1String(text.keys)));
        }
        if (!(action->shortcut()[0].keyboardModifiers() & (Qt::ControlModifier | Qt::AltModifier))) {
            action->setShortcutContext(Qt::WidgetWithChildrenShortcut);
        }
        view.addAction(action);
        actions << action;
    }
    return actions;
}

QList<QAction*> makeChoice(QWidget& view, std::initializer_list<ActionText> texts) {
    const QList<QAction*> actions = makeActions(view, texts);
    auto* group = new QActionGroup(&view);
    for (QAction* action : actions) {
        action->setCheckable(true);
        group->addAction(action);
    }
    actions.front()->setChecked(true);
    return actions;
}

QString tr(const char* text) { return GraphView::tr(text); }

} // namespace

GraphView::Actions makeViewActions(QWidget& view) {
    GraphView::Actions actions;
    actions.viewModes = makeChoice(
        view,
        {{"viewWritten", tr("As &Written"), "Ctrl+1", tr("The graph in the file, with its functions in place")},
         {"viewRunning", tr("As TensorFlow &Runs It"), "Ctrl+2", tr("The graph after inlining and Grappler")},
         {"viewClusters", tr("&Clusters"), "Ctrl+3", tr("One box per cluster, with the other ops between them")}});
    actions.colourModes = makeChoice(
        view,
        {{"colourCluster", tr("&Cluster"), "1", tr("The cluster that compiles each node")},
         {"colourFate", tr("&Fate"), "2", tr("Clustered, left out, fused, folded, merged or pruned")},
         {"colourScope", tr("&Scope"), "3", tr("The jit scope of each node")},
         {"colourReason", tr("&Reason"), "4", tr("Why a node is not compiled")},
         {"colourDevice", tr("&Device"), "5", tr("Where each node runs")},
         {"colourOpFamily", tr("&Op Family"), "6", tr("What kind of work each op does")},
         {"colourMoved", tr("What &Moved"), "7", tr("What differs from the pinned baseline")},
         {"colourEngineTime", tr("Time in Jitscope's &Engine"), "8",
          tr("The time of each node in the last run of Jitscope's own engine")},
         {"colourMeasuredTime", tr("&Time in TensorFlow"), "9",
          tr("The time of each node in your TensorFlow, without XLA")},
         {"colourTimeWon", tr("Time &Won or Lost"), "0",
          tr("What XLA saves or costs at each node, in your TensorFlow")},
         {"colourProfileTime", tr("Time in the &Profile"), "P", tr("The time of each node in the open profile")}});
    actions.zoom = makeActions(view, {{"zoomIn", tr("Zoom &In"), "Ctrl++; Ctrl+="},
                                      {"zoomOut", tr("Zoom &Out"), "Ctrl+-"},
                                      {"actualSize", tr("&Actual Size"), "Ctrl+9"},
                                      {"fitAll", tr("&Fit All"), "Ctrl+0"},
                                      {"fitSelection", tr("Fit &Selection"), "Z"}});
    actions.groups = makeActions(
        view, {{"openGroup", tr("&Open Group"), "Return; Enter", tr("Open the selected group, or step into it")},
               {"closeGroup", tr("&Close Group"), "Backspace", tr("Close the selected group, or the one around it")},
               {"openLevel", tr("Open One &More Level"), "]"},
               {"openAll", tr("Open &All"), "}"},
               {"closeAll", tr("Close A&ll"), "{"},
               {"firstView", tr("&First View"), "Home", tr("Open as many levels as can be read at once")},
               {"unfoldBlocks", tr("&Unfold or Fold Blocks"), "A",
                tr("Show all the repeated blocks at the selection, or only one")}});
    actions.history = makeActions(
        view,
        {{"back", tr("&Back"), "Alt+Left"},
         {"forward", tr("For&ward"), "Alt+Right"},
         {"leaveFocus", tr("Back to the &Graph"), "Esc", tr("Leave the focus, and return to the view as it was")},
         {"showInPlace", tr("Show in P&lace"), "", tr("Leave the focus, and show its nodes in the whole graph")}});
    // A finding is chosen in a panel, which then has the keyboard.
    actions.history[viewAction::LeaveFocus]->setShortcutContext(Qt::WindowShortcut);
    actions.tracing = makeActions(
        view,
        {{"traceUpstream", tr("Trace &Upstream"), "U", tr("Highlight all that the selection depends on")},
         {"traceDownstream", tr("Trace &Downstream"), "D", tr("Highlight all that depends on the selection")},
         {"nextInput", tr("Follow an &Input"), "I", tr("Light an edge that enters the selection; again for the next")},
         {"nextOutput", tr("Follow an &Output"), "O",
          tr("Light an edge that leaves the selection; again for the next")},
         {"farEnd", tr("Go to the Edge's Other &End"), "G", tr("Select the box at the far end of the lit edge")},
         {"enterFocus", tr("Focus on the O&p"), "X",
          tr("Show only the selected op, what is tucked into it, and its neighbours")},
         {"clearMarks", tr("Clear &Marks"), "", tr("Take away the highlight and the path; Escape does so too")}});
    actions.toggles = makeActions(
        view, {{"showLegend", tr("&Legend"), ""},
               {"showMinimap", tr("&Minimap"), ""},
               {"showShapes", tr("&Shapes on Edges"), ""},
               {"showControlEdges", tr("Control &Edges"), ""},
               {"showConstants", tr("Every &Node as a Box"), "",
                tr("Also constants, variables, shape arithmetic, and the arguments and results of functions")}});
    for (QAction* toggle : std::as_const(actions.toggles)) {
        toggle->setCheckable(true);
        toggle->setChecked(toggle != actions.toggles[viewAction::ShowConstants]);
    }
    return actions;
}

} // namespace jitscope
