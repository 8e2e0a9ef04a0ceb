#include "ui/window/outside_changes.h"

#include "engine/formats/checkpoints/checkpoint.h"
#include "engine/formats/model.h"
#include "ui/document/qt_text.h"
#include "ui/window/banners.h"
#include "ui/window/file_actions.h"

#include <QUndoStack>

namespace jitscope {

OutsideChanges::OutsideChanges(const WindowContext& context, FileActions& files)
    : QObject(&context.window), m_context(context), m_files(files) {
    Document& document = context.document;
    connect(&document, &Document::modelChanged, this, &OutsideChanges::watchModel);
    connect(&document, &Document::projectFileChanged, this, [this, &document] {
        m_checkJob.cancel();
        m_project.watch(document.projectFile());
    });
    connect(&document, &Document::saved, this, [this] {
        m_checkJob.cancel();
        m_context.banners.dismiss("project");
    });
    connect(&m_model, &DiskWatcher::changed, this, &OutsideChanges::offerReload);
    connect(&m_project, &DiskWatcher::changed, this, &OutsideChanges::checkProject);
    connect(&m_project, &DiskWatcher::gone, this, &OutsideChanges::checkProject);
}

void OutsideChanges::watchModel() {
    const std::shared_ptr<const Model>& model = m_context.document.model();
    m_model.watch(model ? model->path : std::filesystem::path(),
                  model && model->checkpoint ? model->checkpoint->files() : std::vector<std::filesystem::path>());
}

void OutsideChanges::offerReload() {
    Document& document = m_context.document;
    m_context.banners.post(
        {"reload",
         Severity::Warning,
         tr("%1 has changed on disk. Reloading keeps your edits.").arg(displayText(modelName(document.model()->path))),
         {{tr("Reload"), [&document] { document.reload(); }}}});
}

void OutsideChanges::checkProject() {
    m_checkJob.start([this, file = m_context.document.projectFile()](const Job&) -> BackgroundJob::Delivery {
        return [this, found = revisionOf(file)] {
            const Document& document = m_context.document;
            if (found != document.projectRevision() && !document.saveJob().isRunning()) {
                reportProject(found == ProjectRevision::Absent);
            }
        };
    });
}

void OutsideChanges::reportProject(bool isGone) {
    Document& document = m_context.document;
    const QString name = displayText(modelName(document.projectFile()));
    if (isGone) {
        document.undoStack().resetClean();
        m_context.banners.post(
            {"project", Severity::Warning, tr("%1 was moved or deleted. Save to keep its edits.").arg(name)});
        return;
    }
    // Edits that were saved from here may be on disk no more.
    if (document.undoStack().count() > 0) {
        document.undoStack().resetClean();
    }
    m_context.banners.post(
        {"project",
         Severity::Warning,
         tr("%1 was changed by another window or program.").arg(name),
         {{tr("Open That Version"), [this, file = document.projectFile()] { m_files.open({.path = file}); }}}});
}

} // namespace jitscope
