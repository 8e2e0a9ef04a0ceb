#include "ui/window/file_actions.h"

#include "engine/formats/model.h"
#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"
#include "ui/document/qt_text.h"
#include "ui/panels/profile_panel.h"
#include "ui/panels/widgets/controls.h"
#include "ui/window/banners.h"
#include "ui/window/dialogs.h"
#include "ui/window/disk_watcher.h"
#include "ui/window/preferences.h"
#include "ui/window/status_line.h"

#include <QDir>
#include <QMenu>
#include <QUndoStack>

namespace jitscope {

QString suggestedStem(const Document& document) {
    const bool hasProject = !document.projectFile().empty();
    QFileInfo file(fullPath(hasProject ? document.projectFile() : document.model()->path));
    if (!hasProject && file.baseName() == "saved_model" && file.isFile()) {
        file.setFile(file.path());
    }
    const QString name = file.baseName().isEmpty() ? "model" : file.baseName();
    return QDir(QFileInfo(file.path()).isWritable() ? file.path() : QDir::homePath()).filePath(name);
}

FileActions::FileActions(const WindowContext& context)
    : QObject(&context.window), m_context(context),
      m_open(makeAction(
          this, tr("&Open…"), [this] { chooseFile(false); }, QKeySequence::Open, "open")),
      m_openFolder(makeAction(
          this, tr("Open &Folder…"), [this] { chooseFile(true); }, tr("Ctrl+Shift+O"))),
      m_save(makeAction(
          this, tr("&Save Project"), [this] { save(); }, QKeySequence::Save, "save")),
      m_openProfile(makeAction(this, tr("Open &Profile…"), [this] { chooseProfile(); })) {
    Document& document = context.document;
    Banners& banners = context.banners;
    m_needModel = {m_save,
                   makeAction(
                       this, tr("Save Project &As…"), [this] { saveAs(); }, tr("Ctrl+Shift+S")),
                   makeAction(
                       this, tr("Re&load Model"), [&document] { document.reload(); }, tr("Ctrl+Shift+R")),
                   makeAction(
                       this, tr("&Close"), [this, &document] { whenEditsAreSafe([&document] { document.close(); }); },
                       tr("Ctrl+W"))};
    connect(&document, &Document::modelChanged, this, &FileActions::modelChanged);
    connect(&document, &Document::projectFileChanged, this, &FileActions::rememberFile);
    connect(&document, &Document::openFailed, this,
            [&banners](const QString& message) { banners.post({"open", Severity::Error, message}); });
    connect(&document, &Document::kerasRefused, this, &FileActions::offerWayForward);
    connect(&document, &Document::saveFailed, this, [this](const QString& message) {
        m_afterSave = {};
        m_context.banners.post(
            {"save", Severity::Error, tr("Not saved. %1").arg(message), {{tr("Save As…"), [this] { saveAs(); }}}});
    });
    connect(&document, &Document::saved, this, [this] {
        m_context.banners.dismiss("save");
        m_context.status.note(tr("Saved %1").arg(fullPath(m_context.document.projectFile())));
        if (const std::function<void()> next = std::exchange(m_afterSave, {})) {
            whenEditsAreSafe(next);
        }
    });
    connect(&document, &Document::saveRefused, this, &FileActions::askToOverwrite);
    connect(
        &document.editJob(), &BackgroundJob::runningChanged, this,
        [this](bool running) {
            if (!running && m_afterEdits) {
                afterPendingEdits(std::exchange(m_afterEdits, {}));
            }
        },
        Qt::QueuedConnection);
    keepEditsWhileOpening();
    modelChanged();
}

void FileActions::keepEditsWhileOpening() {
    Document& document = m_context.document;
    // An edit that is made while another file is being read would go down with the old model.
    const auto stopOpening = [this, &document] {
        if (m_isOpening && document.openJob().isRunning()) {
            document.openJob().cancel();
            m_context.banners.post(
                {"open", Severity::Warning, tr("Opening was stopped, so that this edit is not lost.")});
        }
    };
    connect(&document.undoStack(), &QUndoStack::indexChanged, this, stopOpening);
    connect(&document.editJob(), &BackgroundJob::runningChanged, this, stopOpening);
    connect(&document.openJob(), &BackgroundJob::runningChanged, this,
            [this](bool running) { m_isOpening &= running; });
}

void FileActions::afterPendingEdits(const std::function<void()>& next) {
    if (m_context.document.editJob().isRunning()) {
        m_afterEdits = next;
    } else {
        next();
    }
}

void FileActions::chooseProfile() {
    askForFile(m_context.window,
               {.title = tr("Open Profile"),
                .start = QFileInfo(suggestedStem(m_context.document)).path(),
                .filters = {tr("TensorFlow profile (*.xplane.pb)"), tr("Any file (*)")}},
               [this](const QString& path) { emit profileChosen(pathFromQt(path)); });
}

void FileActions::open(const OpenRequest& request) {
    if (isProfileFile(request.path)) {
        emit profileChosen(request.path);
        return;
    }
    whenEditsAreSafe([this, request] {
        m_context.banners.dismiss("open");
        OpenRequest complete = request;
        if (const QString& python = m_context.preferences.python;
            !request.keras.python && python != Preferences().python) {
            complete.keras.python = pathFromQt(python.startsWith("~/") ? QDir::homePath() + python.mid(1) : python);
        }
        m_context.document.open(std::move(complete));
        m_isOpening = true;
    });
}

void FileActions::offerWayForward(const KerasQuestion& question) {
    const auto tryAgain = [this, question](const std::function<void(live::KerasOptions&)>& change) {
        OpenRequest request = question.request.value_or(OpenRequest());
        request.keras = question.options;
        change(request.keras);
        question.request ? open(request) : m_context.document.reload(request.keras);
    };
    Banner::Choice choice;
    if (question.need == codes::needsTrust) {
        choice = {tr("Trust It and Run Its Code"),
                  [tryAgain] { tryAgain([](live::KerasOptions& keras) { keras.isTrusted = true; }); }};
    } else if (question.need == codes::needsCustomObjects) {
        choice = {tr("Choose a Python File…"), [this, tryAgain] {
                      askForFile(m_context.window,
                                 {.title = tr("Choose the Python File to Import"), .filters = {"Python (*.py)"}},
                                 [tryAgain](const QString& path) {
                                     tryAgain([&](live::KerasOptions& keras) {
                                         keras.customObjects.push_back(pathFromQt(path));
                                     });
                                 });
                  }};
    } else {
        choice = {tr("Choose a Python…"), [this, tryAgain] {
                      askForFile(m_context.window, {.title = tr("Choose a Python That Has TensorFlow")},
                                 [this, tryAgain](const QString& path) {
                                     m_context.preferences.python = path;
                                     tryAgain([&](live::KerasOptions& keras) { keras.python = pathFromQt(path); });
                                 });
                  }};
    }
    m_context.banners.post({"open", Severity::Error, question.message, {choice}});
}

void FileActions::openExample(const Example& example) {
    try {
        open({.path = pathFromQt(unpackExample(example))});
    } catch (const Error& error) {
        m_context.banners.post({"open", Severity::Error, displayText(error.what())});
    }
}

void FileActions::whenEditsAreSafe(const std::function<void()>& next) {
    afterPendingEdits([this, next] {
        if (!m_context.document.isModified()) {
            next();
            return;
        }
        ask(m_context.window, tr("Save your scopes and flags in a project file?"),
            tr("The model, %1, is not changed.").arg(displayText(modelName(m_context.document.model()->path))),
            {{tr("&Save"), [this, next] { save(next); }}, {tr("&Discard"), next}});
    });
}

void FileActions::addOpeningTo(QMenu& menu) {
    menu.addActions(openActions());
    QMenu* recent = menu.addMenu(tr("Open &Recent"));
    connect(recent, &QMenu::aboutToShow, this, [this, recent] { fillRecentMenu(*recent); });
    QMenu* exampleMenu = menu.addMenu(tr("Open E&xample"));
    for (const Example& example : examples()) {
        exampleMenu->addAction(makeAction(this, example.title, [this, example] { openExample(example); }));
    }
}

void FileActions::addSavingTo(QMenu& menu) { menu.addActions(m_needModel); }

const QStringList& FileActions::recentFiles() const { return m_context.preferences.recentFiles; }

void FileActions::chooseFile(bool isFolder) {
    const FileQuestion question{
        .kind = isFolder ? FileQuestion::Kind::OpenFolder : FileQuestion::Kind::OpenFile,
        .title = isFolder ? tr("Open a SavedModel, Checkpoint, Log or Dump Folder") : tr("Open a Model or a Project"),
        .start = recentFiles().isEmpty() ? QString() : QFileInfo(recentFiles().front()).path(),
        .filters = {tr("All files (*)"), tr("Projects (*.jitscope)"), tr("Graphs (*.pb *.pbtxt *.meta *.gz)"),
                    tr("Keras files (*.keras *.h5 *.hdf5)")}};
    askForFile(m_context.window, question, [this](const QString& path) { open({.path = pathFromQt(path)}); });
}

void FileActions::save(const std::function<void()>& next) {
    if (const std::filesystem::path& file = m_context.document.projectFile(); file.empty()) {
        saveAs(next);
    } else {
        write(file, Document::IfChanged::Refuse, next);
    }
}

void FileActions::askToOverwrite(const QString& file) {
    const std::function<void()> next = std::exchange(m_afterSave, {});
    ask(m_context.window, tr("%1 has changed on disk since you opened it.").arg(QFileInfo(file).fileName()),
        tr("Overwriting it loses those changes."),
        {{tr("Save &As…"), [this, next] { saveAs(next); }},
         {tr("&Overwrite"), [this, file, next] { write(pathFromQt(file), Document::IfChanged::Overwrite, next); }}});
}

void FileActions::saveAs(const std::function<void()>& next) {
    if (!m_context.document.isOpen()) {
        return;
    }
    askForFile(m_context.window,
               {FileQuestion::Kind::Save,
                tr("Save Project"),
                suggestedStem(m_context.document) + ".jitscope",
                {tr("Jitscope project (*.jitscope)")}},
               [this, next](const QString& path) { write(pathFromQt(path), Document::IfChanged::Refuse, next); });
}

void FileActions::write(const std::filesystem::path& file, Document::IfChanged ifChanged,
                        const std::function<void()>& next) {
    afterPendingEdits([=, this] {
        m_afterSave = next;
        if (!m_context.document.save(file, ifChanged)) {
            m_context.status.note(tr("The last save is still under way."));
        }
    });
}

void FileActions::modelChanged() {
    const Document& document = m_context.document;
    for (QAction* action : m_needModel) {
        action->setEnabled(document.isOpen());
    }
    m_openProfile->setEnabled(document.isOpen());
    if (!document.warnings().empty()) {
        m_context.banners.post({"open", Severity::Warning, displayText(join(document.warnings(), "; "))});
    }
}

void FileActions::rememberFile() {
    const Document& document = m_context.document;
    if (document.isOpen() && !document.model()->path.empty()) {
        m_context.preferences.addRecentFile(
            fullPath(document.projectFile().empty() ? document.model()->path : document.projectFile()));
        emit recentFilesChanged();
    }
}

void FileActions::fillRecentMenu(QMenu& menu) {
    menu.clear();
    for (const QString& path : recentFiles()) {
        menu.addAction(makeAction(&menu, withoutMnemonics(path), [this, path] { open({.path = pathFromQt(path)}); }));
    }
    menu.addSeparator();
    QAction* clear = makeAction(&menu, tr("&Clear the List"), [this] {
        m_context.preferences.recentFiles.clear();
        emit recentFilesChanged();
    });
    clear->setEnabled(!recentFiles().isEmpty());
    menu.addAction(clear);
}

} // namespace jitscope
