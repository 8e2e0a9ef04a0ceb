#include "ui/window/model_watcher.h"

#include "ui/document/qt_text.h"

#include <QDateTime>
#include <QDir>

namespace jitscope {
namespace {

constexpr int pauseMs = 300;
constexpr int maxWatchedFiles = 50;

/// Newest first. A project or an export beside a SavedModel is no change of it.
QFileInfoList filesOf(const QFileInfo& model) {
    if (!model.isDir()) {
        return model.exists() ? QFileInfoList{model} : QFileInfoList();
    }
    const QDir folder(model.absoluteFilePath());
    QFileInfoList files = folder.entryInfoList({"saved_model.pb*"}, QDir::Files, QDir::Time);
    if (files.isEmpty()) {
        files = folder.entryInfoList(QDir::Files | QDir::Dirs | QDir::NoDotAndDotDot, QDir::Time);
        files.removeIf([](const QFileInfo& file) { return file.suffix() == "jitscope"; });
    }
    return files.mid(0, maxWatchedFiles);
}

} // namespace

ModelWatcher::ModelWatcher(QObject* parent) : QObject(parent) {
    m_pause.setSingleShot(true);
    m_pause.setInterval(pauseMs);
    connect(&m_pause, &QTimer::timeout, this, &ModelWatcher::look);
    connect(&m_watcher, &QFileSystemWatcher::fileChanged, &m_pause, qOverload<>(&QTimer::start));
    connect(&m_watcher, &QFileSystemWatcher::directoryChanged, this, [this] {
        // Other files of a busy folder must not put the look off for ever.
        if (!m_pause.isActive()) {
            m_pause.start();
        }
    });
}

void ModelWatcher::watch(const std::filesystem::path& model) {
    m_path = model.empty() ? QString() : QDir::cleanPath(QFileInfo(pathToQt(model)).absoluteFilePath());
    m_stamp.clear();
    look();
}

void ModelWatcher::look() {
    m_job.start([this, path = m_path](const Job&) -> BackgroundJob::Delivery {
        QStringList watched;
        QString stamp;
        if (!path.isEmpty()) {
            // A file that is replaced is seen only by the folder around it.
            const QFileInfo model(path);
            watched = QStringList{model.path(), path};
            for (const QFileInfo& file : filesOf(model)) {
                watched.append(file.absoluteFilePath());
                stamp +=
                    QString("%1 %2 ").arg(file.size()).arg(file.lastModified().toMSecsSinceEpoch()) + file.fileName();
            }
            watched.removeDuplicates();
        }
        return [this, watched, stamp] {
            if (const QStringList old = m_watcher.files() + m_watcher.directories(); !old.isEmpty()) {
                m_watcher.removePaths(old);
            }
            if (!watched.isEmpty()) {
                m_watcher.addPaths(watched);
            }
            // A model that is gone cannot be reloaded; it counts when it is back.
            if (!stamp.isEmpty() && stamp != m_stamp && !std::exchange(m_stamp, stamp).isEmpty()) {
                emit changed();
            }
        };
    });
}

} // namespace jitscope
