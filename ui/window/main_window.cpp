#include "ui/window/main_window.h"

#include "engine/formats/model.h"
#include "ui/document/qt_text.h"
#include "ui/panels/problems_panel.h"
#include "ui/panels/profile_panel.h"
#include "ui/panels/verdict_bar.h"
#include "ui/panels/widgets/controls.h"
#include "ui/panels/widgets/icons.h"
#include "ui/window/appearance.h"
#include "ui/window/header/header_bar.h"
#include "ui/window/main_window_parts.h"
#include "ui/window/view_link.h"
#include "ui/window/welcome_page.h"
#include "ui/window/workspace.h"

#include "ui/panels/run_panel.h"
#include "ui/panels/search_panel.h"
#include <QCloseEvent>
#include <QDialog>
#include <QMenu>
#include <QMimeData>
#include <QScreen>
#include <QUndoStack>

namespace jitscope {
namespace {

QString droppedFile(const QMimeData& data) {
    const QList<QUrl> urls = data.urls();
    return urls.isEmpty() ? QString() : urls.front().toLocalFile();
}

} // namespace

MainWindow::MainWindow(const Preferences& preferences, const QString& preferencesFile) {
    applyAppearance(preferences.appearance);
    m_parts = std::make_unique<Parts>(*this, preferences, preferencesFile);
    Parts& parts = *m_parts;
    Document& document = parts.document;
    linkViewToDocument(*parts.view, document);
    connect(&document, &Document::modelChanged, this, &MainWindow::showPage);
    parts.status->watch(document.openJob(), tr("Opening"));
    parts.status->watch(document.editJob(), tr("Editing"));
    parts.status->watch(document.analysisJob(), tr("Analysing"));
    parts.status->watch(document.baselineJob(), tr("Reading the baseline"));
    parts.tools.emplace(*parts.view, document);
    parts.files.emplace(parts.context);
    parts.exports.emplace(parts.context);
    parts.model.emplace(parts.context);
    parts.measure.emplace(parts.context);
    parts.selection.emplace(parts.context);
    parts.outsideChanges.emplace(parts.context, *parts.files);
    if (!preferencesFile.isEmpty()) {
        parts.backup.emplace(parts.context, *parts.files, pathFromQt(preferencesFile).parent_path() / "unsaved");
        parts.visits.emplace(parts.context, measurements(), pathFromQt(preferencesFile).parent_path() / "visits");
    }
    parts.undo =
        makeAction(this, tr("&Undo"), [&document] { document.undoStack().undo(); }, QKeySequence::Undo, "undo");
    parts.redo =
        makeAction(this, tr("&Redo"), [&document] { document.undoStack().redo(); }, tr("Ctrl+Shift+Z"), "redo");
    parts.redo->setShortcuts({tr("Ctrl+Shift+Z"), tr("Ctrl+Y")});

    // From the outside in, since a widget that gets a new parent has all that is within it styled again.
    setCentralWidget(parts.pages);
    parts.welcome = new WelcomePage(*parts.files);
    parts.modelPage = new QWidget;
    parts.pages->addWidget(parts.welcome);
    parts.pages->addWidget(parts.modelPage);
    addPanels();
    connectPanels();
    addMenus();
    addMainToolBar();
    setStatusBar(parts.status);
    setWindowIcon(icon("jitscope"));
    setAcceptDrops(true);
    setContextMenuPolicy(Qt::NoContextMenu);
    if (!restoreGeometry(preferences.geometry)) {
        resize(QSize(1480, 920).boundedTo(screen()->availableSize()));
    }

    connect(parts.view, &GraphView::message, parts.status, &StatusLine::note);
    connect(parts.view, &GraphView::contextMenuRequested, this, &MainWindow::showContextMenu);
    connect(&*parts.files, &FileActions::profileChosen, this, &MainWindow::openProfile);
    connect(&*parts.files, &FileActions::recentFilesChanged, this, &MainWindow::storePreferences);
    connect(&document, &Document::projectFileChanged, this, &MainWindow::showTitle);
    connect(&document.undoStack(), &QUndoStack::indexChanged, this, &MainWindow::showTitle);
    connect(&document.undoStack(), &QUndoStack::cleanChanged, this, &MainWindow::showTitle);
    showPage();
    showTitle();
    // Styling the panels when they first show would add to the stall of the first picture.
    parts.workspace->ensurePolished();
}

MainWindow::~MainWindow() {
    // A field that loses the focus calls its panel, which has to be whole then.
    if (QWidget* focused = focusWidget()) {
        focused->clearFocus();
    }
    // The widgets refer to the document, and the tools to the view, so neither may wait for QWidget's destructor.
    m_parts->document.undoStack().disconnect(this);
    m_parts->document.blockSignals(true);
    m_parts->tools.reset();
    qDeleteAll(findChildren<QDialog*>(Qt::FindDirectChildrenOnly));
    delete centralWidget();
    delete m_parts->status;
}

void MainWindow::open(const OpenRequest& request) { m_parts->files->open(request); }

void MainWindow::openProfile(const std::filesystem::path& file) {
    if (document().isOpen()) {
        m_parts->profile->open(file);
    } else {
        m_parts->banners->post(
            {"open", Severity::Error,
             tr("%1 is a profile. Open its model first.").arg(displayText(file.filename().string()))});
    }
}

Document& MainWindow::document() const { return m_parts->document; }

GraphView& MainWindow::view() const { return *m_parts->view; }

Measurements& MainWindow::measurements() const { return m_parts->measure->measurements(); }

bool MainWindow::isSettled() const {
    if (document().isBusy() || !document().isOpen()) {
        return !document().isBusy();
    }
    return m_parts->workspace->updatesEnabled() && view().isPictureReady() && !m_parts->problems->isMeasuring() &&
           !m_parts->problems->isWritingDetails() && m_parts->header->isUpToDate() && !m_parts->profile->isWorking() &&
           !m_parts->problems->verdictBar().job().isRunning() &&
           std::ranges::all_of(findChildren<Panel*>(), &Panel::isUpToDate);
}

void MainWindow::showPage() {
    const Parts& parts = *m_parts;
    const bool isOpen = document().isOpen();
    for (QWidget* widget : parts.needModel) {
        if (auto* menu = qobject_cast<QMenu*>(widget)) {
            menu->menuAction()->setEnabled(isOpen);
        } else {
            widget->setVisible(isOpen);
        }
    }
    if (isOpen && parts.pages->currentWidget() != parts.modelPage) {
        // Showing the panels and painting them each take a frame or two, so input gets a turn between.
        parts.workspace->setUpdatesEnabled(false);
        QTimer::singleShot(3, parts.workspace, [workspace = parts.workspace] { workspace->setUpdatesEnabled(true); });
    }
    parts.pages->setCurrentWidget(isOpen ? parts.modelPage : parts.welcome);
    parts.banners->dismissAll();
    parts.banners->moveTo(isOpen ? static_cast<QWidget&>(view()) : *parts.welcome);
}

void MainWindow::showTitle() {
    const Document& open = document();
    const QUndoStack& stack = open.undoStack();
    const auto name = [](QAction* action, const QString& verb, const QString& step, bool enabled) {
        action->setText(verb + (step.isEmpty() ? "" : " " + withoutMnemonics(step.left(60))));
        action->setEnabled(enabled);
        describeAction(action);
    };
    name(m_parts->undo, tr("&Undo"), stack.undoText(), stack.canUndo());
    name(m_parts->redo, tr("&Redo"), stack.redoText(), stack.canRedo());
    const QString file =
        open.isOpen() ? displayText(modelName(open.projectFile().empty() ? open.model()->path : open.projectFile()))
                      : QString();
    setWindowTitle(file.isEmpty() ? "Jitscope[*]" : file + "[*] – Jitscope");
    setWindowModified(open.isModified());
}

void MainWindow::storePreferences() {
    Parts& parts = *m_parts;
    // These have nothing to say at the next start.
    for (Panel* panel : std::initializer_list<Panel*>{parts.search, parts.run, parts.profile}) {
        if (panel->isOnScreen()) {
            parts.workspace->hideAtBottom(panel);
        }
    }
    parts.preferences.geometry = saveGeometry();
    parts.preferences.layout = parts.workspace->savedLayout();
    parts.preferencesJob.start(
        [preferences = parts.preferences, file = parts.preferencesFile](const Job&) -> BackgroundJob::Delivery {
            preferences.save(file);
            return {};
        });
}

void MainWindow::closeEvent(QCloseEvent* event) {
    if (m_mayClose || (!document().isModified() && !document().editJob().isRunning())) {
        if (m_parts->backup) {
            m_parts->backup->giveUp();
        }
        if (m_parts->visits) {
            m_parts->visits->store();
        }
        storePreferences();
        event->accept();
        return;
    }
    event->ignore();
    m_parts->files->whenEditsAreSafe([this] {
        m_mayClose = true;
        close();
    });
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (!droppedFile(*event->mimeData()).isEmpty()) {
        // Accepting a move would tell the file manager to delete the file.
        event->setDropAction(Qt::CopyAction);
        event->accept();
    }
}

void MainWindow::dropEvent(QDropEvent* event) {
    event->setDropAction(Qt::CopyAction);
    event->accept();
    open({.path = pathFromQt(droppedFile(*event->mimeData()))});
}

} // namespace jitscope
