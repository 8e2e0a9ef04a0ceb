#include "ui/window/disk_watcher.h"

#include "ui/document/qt_text.h"

#include <QDateTime>
#include <QDir>

#include <span>

namespace jitscope {
namespace {

constexpr int pauseMs = 300;
constexpr std::size_t maxWatchedFiles = 50;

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

QString fullPath(const std::filesystem::path& path) {
    return QDir::cleanPath(QFileInfo(pathToQt(path)).absoluteFilePath());
}

DiskWatcher::DiskWatcher(QObject* parent) : QObject(parent) {
    m_pause.setSingleShot(true);
    m_pause.setInterval(pauseMs);
    connect(&m_pause, &QTimer::timeout, this, &DiskWatcher::look);
    connect(&m_watcher, &QFileSystemWatcher::fileChanged, &m_pause, qOverload<>(&QTimer::start));
    connect(&m_watcher, &QFileSystemWatcher::directoryChanged, this, [this] {
        // Other files of a busy folder must not put the look off for ever.
        if (!m_pause.isActive()) {
            m_pause.start();
        }
    });
}

void DiskWatcher::watch(const std::filesystem::path& path, const std::vector<std::filesystem::path>& companions) {
    m_path = path.empty() ? QString() : fullPath(path);
    m_companions.clear();
    for (const std::filesystem::path& file :
         std::span(companions).first(std::min(companions.size(), maxWatchedFiles))) {
        m_companions.append(fullPath(file));
    }
    m_stamp.clear();
    look();
}

void DiskWatcher::look() {
    m_job.start([this, path = m_path, companions = m_companions](const Job&) -> BackgroundJob::Delivery {
        QStringList watched;
        QString stamp;
        if (!path.isEmpty()) {
            // A file that is replaced is seen only by the folder around it.
            const QFileInfo model(path);
            watched = QStringList{model.path(), path};
            QFileInfoList files = filesOf(model);
            for (const QString& companion : files.isEmpty() ? QStringList() : companions) {
                files.append(QFileInfo(companion));
                watched.append(files.back().path());
            }
            for (const QFileInfo& file : std::as_const(files)) {
                watched.append(file.absoluteFilePath());
                stamp +=
                    QString("%1 %2 ").arg(file.size()).arg(file.lastModified().toMSecsSinceEpoch()) + file.fileName();
            }
            watched.removeIf([](const QString& each) { return !QFileInfo::exists(each); });
            watched.removeDuplicates();
        }
        return [this, watched, stamp] {
            if (const QStringList old = m_watcher.files() + m_watcher.directories(); !old.isEmpty()) {
                m_watcher.removePaths(old);
            }
            if (!watched.isEmpty()) {
                m_watcher.addPaths(watched);
            }
            const bool wasGone = std::exchange(m_isGone, stamp.isEmpty() && isWatching());
            if (m_isGone && !wasGone) {
                emit gone();
            }
            if (!stamp.isEmpty() && stamp != m_stamp && !std::exchange(m_stamp, stamp).isEmpty()) {
                emit changed();
            }
        };
    });
}

} // namespace jitscope
