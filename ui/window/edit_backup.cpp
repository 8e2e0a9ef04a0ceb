#include "ui/window/edit_backup.h"

#include "engine/formats/model.h"
#include "ui/document/document.h"
#include "ui/document/qt_text.h"
#include "ui/window/backup_file.h"
#include "ui/window/banners.h"
#include "ui/window/file_actions.h"

#include <QDateTime>
#include <QUndoStack>
#include <QUuid>

namespace jitscope {
namespace {

namespace fs = std::filesystem;

/// A burst of edits costs one write.
constexpr int pauseMs = 300;

/// A SavedModel can be opened by its folder or by its file.
bool leadsTo(const fs::path& path, const Model& model) {
    const auto isIt = [&](const fs::path& other) {
        std::error_code absent;
        return fs::equivalent(path, other, absent);
    };
    return isIt(model.path) || isIt(model.savedModelFolder) || (model.files.size() == 1 && isIt(model.files.front()));
}

QString timeText(fs::file_time_type time) {
    const auto seconds = std::chrono::time_point_cast<std::chrono::seconds>(std::chrono::file_clock::to_sys(time));
    return QDateTime::fromSecsSinceEpoch(seconds.time_since_epoch().count()).toString("d MMMM, HH:mm");
}

} // namespace

EditBackup::EditBackup(const WindowContext& context, FileActions& files, fs::path folder)
    : QObject(&context.window), m_context(context), m_files(files), m_folder(std::move(folder)) {
    m_pause.setSingleShot(true);
    m_pause.setInterval(pauseMs);
    connect(&m_pause, &QTimer::timeout, this, &EditBackup::update);
    const auto updateSoon = [this] {
        // Steady editing must not put the copy off.
        if (!m_pause.isActive()) {
            m_pause.start();
        }
    };
    connect(&context.document, &Document::projectChanged, this, updateSoon);
    connect(&context.document.undoStack(), &QUndoStack::cleanChanged, this, updateSoon);
    connect(&context.document, &Document::saved, this, [this] {
        update();
        m_context.banners.dismiss("no-backup");
    });
    connect(&context.document, &Document::modelChanged, this, [this] {
        m_hasReportedFailure = false;
        update();
        lookForLeftEdits();
    });
    connect(&m_writeJob, &BackgroundJob::failed, this, [this](const QString& message) {
        if (!std::exchange(m_hasReportedFailure, true)) {
            m_context.banners.post(
                {"no-backup", Severity::Warning, tr("Unsaved edits would not survive a crash. %1").arg(message)});
        }
    });
    lookForLeftEdits();
}

EditBackup::~EditBackup() {
    update();
    m_writeJob.detach();
}

void EditBackup::giveUp() {
    m_isGivenUp = true;
    dropOwn();
}

void EditBackup::update() {
    const Document& document = m_context.document;
    if (m_isGivenUp || !document.isModified()) {
        dropOwn();
        return;
    }
    if (!m_own) {
        m_own = std::make_shared<BackupFile>(m_folder / QUuid::createUuid().toString(QUuid::Id128).toStdString());
    }
    m_writeJob.start([this, own = m_own, model = document.model()->path, origin = document.projectFile(),
                      project = document.sharedProject()](const Job& job) -> BackgroundJob::Delivery {
        own->write(model, origin, *project, job);
        return [this] {
            m_hasReportedFailure = false;
            m_context.banners.dismiss("no-backup");
        };
    });
}

void EditBackup::dropOwn() {
    m_writeJob.cancel();
    if (m_own) {
        m_own->giveUp();
        releaseInBackground(std::exchange(m_own, nullptr));
    }
}

void EditBackup::lookForLeftEdits() {
    m_findJob.start(
        [this, folder = m_folder, open = m_context.document.model()](const Job&) -> BackgroundJob::Delivery {
            std::optional<LeftEdits> left =
                findLeftEdits(folder, [&](const fs::path& model) { return !open || leadsTo(model, *open); });
            if (!left) {
                return {};
            }
            return [this, found = std::make_shared<const LeftEdits>(std::move(*left))] { offer(found); };
        });
}

void EditBackup::offer(const std::shared_ptr<const LeftEdits>& left) {
    QString text =
        tr("Jitscope ended before your edits to %1 were saved (%2).")
            .arg(displayText(modelName(left->origin.empty() ? left->model : left->origin)), timeText(left->time));
    if (left->originIsNewer) {
        text += tr(" The project has been saved again since.");
    }
    m_context.banners.post(
        {"backup",
         Severity::Warning,
         text,
         {{tr("Restore"), [this, left] { restore(left); }}, {tr("Discard"), [this, left] { discard(*left); }}}});
}

void EditBackup::restore(const std::shared_ptr<const LeftEdits>& left) {
    const auto file = std::make_shared<BackupFile>(left->name);
    if (!file->claim()) {
        m_context.banners.post({"backup", Severity::Remark, tr("Another window has taken these edits.")});
        return;
    }
    // They go back into the project that they were made in, so that saving cannot put them into another.
    m_files.open({.path = left->origin.empty() ? left->model : left->origin, .whenOpen = [this, left, file] {
                      m_context.document.restore(tr("Restore unsaved edits"), left->project);
                      // The copy becomes this window's own, so at no moment is there none.
                      dropOwn();
                      m_own = file;
                      update();
                  }});
}

void EditBackup::discard(const LeftEdits& left) {
    if (BackupFile file(left.name); file.claim()) {
        file.giveUp();
    }
    lookForLeftEdits();
}

} // namespace jitscope
