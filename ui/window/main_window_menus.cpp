// The menus and the tool bar of MainWindow.

#include "ui/panels/problems_panel.h"
#include "ui/panels/profile_panel.h"
#include "ui/panels/run_panel.h"
#include "ui/panels/scopes_panel.h"
#include "ui/panels/search_panel.h"
#include "ui/panels/widgets/controls.h"
#include "ui/panels/widgets/icons.h"
#include "ui/window/appearance.h"
#include "ui/window/editor_link.h"
#include "ui/window/help/command_list.h"
#include "ui/window/help/manual_window.h"
#include "ui/window/main_window_parts.h"
#include "ui/window/workspace.h"

#include <QActionGroup>
#include <QLineEdit>
#include <QMenuBar>
#include <QMessageBox>
#include <QToolBar>
#include <QToolButton>

namespace jitscope {
namespace {

/// A button that names the checked one of some exclusive actions, and offers the others.
QToolButton* choiceButton(const QString& name, const QList<QAction*>& choices, const QString& iconName = {}) {
    QToolButton* button = menuButton(name, nullptr);
    button->setMenu(new QMenu(button));
    button->menu()->addActions(choices);
    button->setToolTip(name);
    if (!iconName.isEmpty()) {
        button->setIcon(icon(iconName));
        button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    }
    for (QAction* choice : choices) {
        const auto show = [button, choice] {
            if (choice->isChecked()) {
                button->setText(choice->iconText());
            }
        };
        QObject::connect(choice, &QAction::toggled, button, show);
        show();
    }
    return button;
}

void addSections(QMenu& menu, const QList<QList<QAction*>>& sections) {
    for (const QList<QAction*>& section : sections) {
        menu.addSeparator();
        menu.addActions(section);
    }
}

} // namespace

void MainWindow::addMenus() {
    Parts& parts = *m_parts;
    QMenu& file = *menuBar()->addMenu(tr("&File"));
    parts.files->addOpeningTo(file);
    file.addActions({parts.files->openProfileAction(), parts.profile->closeAction()});
    file.addSeparator();
    parts.files->addSavingTo(file);
    file.addSeparator();
    parts.exports->addTo(*file.addMenu(tr("&Export")));
    addSections(file,
                {{parts.status->cancelAction()}, {makeAction(this, tr("&Quit"), [this] { close(); }, tr("Ctrl+Q"))}});

    QMenu& edit = *menuBar()->addMenu(tr("&Edit"));
    addSections(edit, {{parts.undo, parts.redo},
                       parts.tools->toolActions(),
                       parts.tools->selectionActions() + parts.selection->editActions(),
                       parts.selection->queryActions()});
    QMenu& scope = *menuBar()->addMenu(tr("&Scope"));
    scope.addActions(parts.scopes->menuActions());
    addViewMenu();

    QMenu& go = *menuBar()->addMenu(tr("&Go"));
    go.addActions(parts.search->menuActions());
    go.addMenu(tr("Search B&y"))->addActions(parts.search->modeActions());
    const QList<QAction*>& problems = parts.problems->menuActions();
    addSections(go, {problems.mid(0, 2), view().menuActions().tracing, view().menuActions().history});

    QMenu& model = *menuBar()->addMenu(tr("&Model"));
    parts.model->addTo(model);
    QAction* measures = makeToggle(this, tr("&Predict Gains After Each Edit"), [&parts](bool on) {
        parts.preferences.measuresGains = on;
        parts.problems->setMeasuresGains(on);
    });
    measures->setChecked(parts.preferences.measuresGains);
    addSections(model, {problems.mid(2) + QList{measures}});
    QMenu& run = *menuBar()->addMenu(tr("&Run"));
    run.addActions(parts.run->menuActions());
    QMenu& measure = *menuBar()->addMenu(tr("Me&asure"));
    parts.measure->addTo(measure);
    parts.needModel += {&edit, &scope, &go, &model, &run, &measure};

    addWindowMenu();
    addHelpMenu();
}

void MainWindow::addHelpMenu() {
    const auto showManual = [this](const QString& page) {
        if (m_parts->manual == nullptr) {
            m_parts->manual = new ManualWindow(this);
        }
        m_parts->manual->showPage(page);
    };
    const auto list = [this](CommandList::Extent extent) { (new CommandList(*menuBar(), extent, this))->open(); };
    addSections(*menuBar()->addMenu(tr("&Help")),
                {{makeAction(
                      this, tr("&Help on This"), [=, this] { showManual(manualPageOf(focusWidget())); }, tr("F1")),
                  makeAction(
                      this, tr("&Manual"), [=] { showManual({}); }, tr("Shift+F1")),
                  makeAction(this, tr("&Tour"), [=] { showManual("tour.md"); })},
                 {makeAction(
                      this, tr("&Commands…"), [=] { list(CommandList::Extent::All); }, tr("Ctrl+Shift+P")),
                  makeAction(
                      this, tr("&Keys…"), [=] { list(CommandList::Extent::WithKeys); }, tr("Ctrl+/"))},
                 {makeAction(this, tr("&About Jitscope"), [this] { showAbout(); })}});
}

void MainWindow::addViewMenu() {
    const GraphView::Actions& actions = view().menuActions();
    QMenu& menu = *menuBar()->addMenu(tr("&View"));
    menu.addActions(actions.viewModes);
    menu.addMenu(tr("Colour &By"))->addActions(actions.colourModes);
    addSections(menu, {actions.zoom, actions.groups, actions.toggles});
    m_parts->needModel.append(&menu);
}

void MainWindow::addWindowMenu() {
    Parts& parts = *m_parts;
    QMenu& menu = *menuBar()->addMenu(tr("&Window"));
    QAction* lock = makeToggle(this, tr("&Lock Panels"), [&parts](bool locked) {
        parts.preferences.panelsAreLocked = locked;
        parts.workspace->setLocked(locked);
    });
    lock->setChecked(parts.preferences.panelsAreLocked);
    addSections(menu, {{makeAction(
                           this, tr("&Graph"), [this] { view().setFocus(); }, tr("F6"))},
                       parts.workspace->panelActions(),
                       parts.workspace->placeActions(),
                       {lock, makeAction(this, tr("&Reset Layout"), [&parts] { parts.workspace->resetLayout(); })}});
    QMenu& themes = *menu.addMenu(tr("&Theme"));
    auto* group = new QActionGroup(this);
    for (const QString& name : {tr("&System"), tr("&Light"), tr("&Dark")}) {
        const auto appearance = Appearance(group->actions().size());
        group
            ->addAction(makeToggle(this, name,
                                   [&parts, appearance](bool) {
                                       parts.preferences.appearance = appearance;
                                       applyAppearance(appearance);
                                   }))
            ->setChecked(appearance == parts.preferences.appearance);
    }
    themes.addActions(group->actions());
    menu.addAction(linkEditor(parts.context));
}

void MainWindow::addMainToolBar() {
    Parts& parts = *m_parts;
    QToolBar& bar = *named(addToolBar(tr("Main")), "Main");
    bar.setMovable(false);
    bar.setIconSize({20, 20});
    const QList<QAction*> tools = parts.tools->toolActions();
    for (int index = 0; const char* name : {"select", "brush", "erase", "never", "fill", "rectangle"}) {
        tools[index++]->setIcon(icon(name));
    }
    const QList<QAction*> files{parts.files->openActions().front(), parts.files->saveAction(),
                                parts.exports->modelAction(), parts.measure->taskActions().front()};
    for (const QList<QAction*>& section : {files, {parts.undo, parts.redo}, tools, parts.model->modeActions()}) {
        bar.addActions(section);
        bar.addSeparator();
    }
    bar.addWidget(choiceButton(tr("Target"), parts.model->targetActions()));
    bar.addSeparator();
    bar.addWidget(choiceButton(tr("Graph to show"), view().menuActions().viewModes, "node"));
    bar.addWidget(choiceButton(tr("Colour by"), view().menuActions().colourModes, "colour"));
    auto* gap = new QWidget;
    gap->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    bar.addWidget(gap);
    parts.searchField->setMaximumWidth(300);
    parts.searchField->setMinimumWidth(140);
    bar.addWidget(parts.searchField);
    bar.addActions({parts.workspace->placeActions().back(), parts.workspace->placeActions().front()});
    parts.needModel.append(&bar);
}

void MainWindow::showContextMenu(const QPoint& position) {
    const Parts& parts = *m_parts;
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    addSections(*menu,
                {parts.tools->selectionActions() + parts.selection->editActions(), parts.selection->queryActions(),
                 view().menuActions().tracing, view().menuActions().groups.mid(0, 2)});
    menu->popup(position);
}

void MainWindow::showAbout() {
    auto* box = new QMessageBox(
        QMessageBox::NoIcon, tr("About Jitscope"),
        tr("Jitscope %1\n\nShows what TensorFlow's XLA JIT will do to a model, says why, and lets you change "
           "it by painting.\n\nThe op tables and the clustering rules are those of TensorFlow 2.19.")
            .arg(JITSCOPE_VERSION),
        QMessageBox::Close, this);
    box->setIconPixmap(windowIcon().pixmap({64, 64}, devicePixelRatioF()));
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->open();
}

} // namespace jitscope
