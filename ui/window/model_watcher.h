#pragma once

#include "ui/document/background_job.h"

#include <QFileSystemWatcher>
#include <QTimer>

#include <filesystem>

namespace jitscope {

/// Notices when a model's file or folder is rewritten or replaced, once the writing has paused.
class ModelWatcher : public QObject {
    Q_OBJECT

public:
    explicit ModelWatcher(QObject* parent = nullptr);

    /// Takes the model as it is now for unchanged. An empty path stops watching.
    void watch(const std::filesystem::path& model);
    /// False until the first look at the disk, after which no change is missed.
    [[nodiscard]] bool isWatching() const { return !m_stamp.isEmpty(); }

signals:
    void changed();

private:
    void look();

    QString m_path;
    /// The names, sizes and times of the model's files.
    QString m_stamp;
    QFileSystemWatcher m_watcher;
    QTimer m_pause;
    BackgroundJob m_job{this};
};

} // namespace jitscope
