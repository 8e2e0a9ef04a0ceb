#pragma once

#include "ui/document/background_job.h"

#include <QFileSystemWatcher>
#include <QTimer>

#include <filesystem>
#include <vector>

namespace jitscope {

/// Absolute, and without "." and "..".
QString fullPath(const std::filesystem::path& path);

/// Notices when a file or a model's folder is rewritten or replaced, once the writing has paused.
class DiskWatcher : public QObject {
    Q_OBJECT

public:
    explicit DiskWatcher(QObject* parent = nullptr);

    /// Takes them as they are now for unchanged. An empty path stops watching. The companions count as part of it.
    void watch(const std::filesystem::path& path, const std::vector<std::filesystem::path>& companions = {});
    /// False until the first look at the disk, after which no change is missed.
    [[nodiscard]] bool isWatching() const { return !m_stamp.isEmpty(); }

signals:
    void changed();
    /// It was deleted or moved away. If another comes in its place, that is a change.
    void gone();

private:
    void look();

    QString m_path;
    QStringList m_companions;
    /// The names, sizes and times of the files.
    QString m_stamp;
    bool m_isGone = false;
    QFileSystemWatcher m_watcher;
    QTimer m_pause;
    BackgroundJob m_job{this};
};

} // namespace jitscope
