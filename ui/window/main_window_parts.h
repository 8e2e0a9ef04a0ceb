#pragma once

#include "ui/canvas/view/graph_view.h"
#include "ui/tools/tool_box.h"
#include "ui/window/banners.h"
#include "ui/window/edit_backup.h"
#include "ui/window/export_actions.h"
#include "ui/window/file_actions.h"
#include "ui/window/main_window.h"
#include "ui/window/measure/measure_actions.h"
#include "ui/window/model_actions.h"
#include "ui/window/outside_changes.h"
#include "ui/window/selection_actions.h"
#include "ui/window/status_line.h"
#include "ui/window/visit_memory.h"

#include <QStackedWidget>

#include <optional>

class QLineEdit;

namespace jitscope {

class HeaderBar;
class InspectorPanel;
class ManualWindow;
class ProblemsPanel;
class ProfilePanel;
class RunPanel;
class ScopesPanel;
class SearchPanel;
class WelcomePage;
class Workspace;

/// In the order in which they are made. The widgets among them belong to the window.
struct MainWindow::Parts {
    Parts(MainWindow& window, const Preferences& stored, QString file)
        : preferences(stored), preferencesFile(std::move(file)), view(new GraphView), pages(new QStackedWidget),
          banners(new Banners(*view)), status(new StatusLine(document)),
          context{window, document, *view, *banners, *status, preferences} {}

    Preferences preferences;
    QString preferencesFile;
    BackgroundJob preferencesJob;
    Document document;
    GraphView* view;
    QStackedWidget* pages;
    Banners* banners;
    StatusLine* status;
    WindowContext context;

    std::optional<ToolBox> tools;
    std::optional<FileActions> files;
    std::optional<ExportActions> exports;
    std::optional<ModelActions> model;
    std::optional<MeasureActions> measure;
    std::optional<SelectionActions> selection;
    std::optional<OutsideChanges> outsideChanges;
    std::optional<EditBackup> backup;
    std::optional<VisitMemory> visits;
    QAction* undo = nullptr;
    QAction* redo = nullptr;

    WelcomePage* welcome = nullptr;
    Workspace* workspace = nullptr;
    HeaderBar* header = nullptr;
    /// The header over the workspace.
    QWidget* modelPage = nullptr;
    ManualWindow* manual = nullptr;
    QLineEdit* searchField = nullptr;
    ScopesPanel* scopes = nullptr;
    ProblemsPanel* problems = nullptr;
    InspectorPanel* inspector = nullptr;
    SearchPanel* search = nullptr;
    RunPanel* run = nullptr;
    ProfilePanel* profile = nullptr;
    QList<QWidget*> needModel;
};

} // namespace jitscope
