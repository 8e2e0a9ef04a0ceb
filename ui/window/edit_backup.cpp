#include "ui/window/edit_backup.h"

#include "engine/scopes/project_file.h"
#include "ui/document/document.h"
#include "ui/document/qt_text.h"
#include "ui/window/banners.h"

#include <QCryptographicHash>
#include <QDir>
#include <QLockFile>
#include <QUuid>

#include <mutex>

namespace jitscope {
namespace {

constexpr int pauseMs = 1000;

} // namespace

/// A project file with the lock that tells other windows that it is in use. Safe to use from any thread.
class EditBackup::Copy {
public:
    explicit Copy(const QString& file) : m_file(file), m_lock(file + ".lock") { m_lock.setStaleLockTime(0); }

    /// False while the window that made it lives.
    bool claim() { return m_lock.isLocked() || m_lock.tryLock(); }
    [[nodiscard]] Project read() const { return loadProject(pathFromQt(m_file)).project; }

    void write(const std::filesystem::path& model, const Project& project, const Job& job) {
        const std::scoped_lock guard(m_mutex);
        // A write that was overtaken must not bring back what a later step removed.
        job.throwIfStopped();
        if (QFileInfo(m_file).dir().mkpath(".") && claim()) {
            saveProject(pathFromQt(m_file), model, project);
        }
    }

    void remove() {
        const std::scoped_lock guard(m_mutex);
        QFile::remove(m_file);
        m_lock.unlock();
    }

private:
    QString m_file;
    QLockFile m_lock;
    std::mutex m_mutex;
};

EditBackup::EditBackup(const WindowContext& context, QString folder)
    : QObject(&context.window), m_context(context), m_folder(std::move(folder)) {
    m_pause.setSingleShot(true);
    m_pause.setInterval(pauseMs);
    connect(&m_pause, &QTimer::timeout, this, &EditBackup::update);
    connect(&context.document, &Document::projectChanged, &m_pause, qOverload<>(&QTimer::start));
    connect(&context.document, &Document::saved, this, &EditBackup::update);
    connect(&context.document, &Document::modelChanged, this, &EditBackup::modelChanged);
}

EditBackup::~EditBackup() {
    m_writeJob.cancel();
    if (m_own) {
        m_own->remove();
    }
}

void EditBackup::modelChanged() {
    m_findJob.cancel();
    update();
    if (!m_context.document.isOpen()) {
        return;
    }
    m_findJob.start([this, folder = QDir(m_folder), key = modelKey()](const Job&) -> BackgroundJob::Delivery {
        for (const QFileInfo& file : folder.entryInfoList({key + "*.jitscope"}, QDir::Files, QDir::Time)) {
            if (auto orphan = std::make_shared<Copy>(file.filePath()); orphan->claim()) {
                return [this, orphan] { offer(orphan); };
            }
        }
        return {};
    });
}

void EditBackup::update() {
    const Document& document = m_context.document;
    m_writeJob.cancel();
    if (!document.isModified()) {
        if (m_own) {
            std::exchange(m_own, nullptr)->remove();
        }
        return;
    }
    if (!m_own) {
        m_own = std::make_shared<Copy>(
            QDir(m_folder).filePath(modelKey() + QUuid::createUuid().toString(QUuid::Id128) + ".jitscope"));
    }
    m_writeJob.start([own = m_own, model = document.model()->path,
                      project = document.sharedProject()](const Job& job) -> BackgroundJob::Delivery {
        own->write(model, *project, job);
        return {};
    });
}

void EditBackup::offer(const std::shared_ptr<Copy>& orphan) {
    const auto restore = [&document = m_context.document, orphan] {
        // Once read, the edits are the document's, which makes a copy of its own.
        document.editInBackground(tr("Restore unsaved edits"),
                                  [orphan, read = std::make_shared<std::optional<Project>>()](Project& project) {
                                      if (!*read) {
                                          *read = orphan->read();
                                          orphan->remove();
                                      }
                                      project = **read;
                                  });
    };
    m_context.banners.post({"backup",
                            Severity::Warning,
                            tr("Jitscope ended before your last edits to this model were saved."),
                            {{tr("Restore"), restore}, {tr("Discard"), [orphan] { orphan->remove(); }}}});
}

QString EditBackup::modelKey() const {
    const QString path = QFileInfo(pathToQt(m_context.document.model()->path)).canonicalFilePath();
    return QCryptographicHash::hash(path.toUtf8(), QCryptographicHash::Sha256).toHex().left(16) + "-";
}

} // namespace jitscope
