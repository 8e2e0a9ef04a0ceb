#pragma once

#include "ui/document/background_job.h"
#include "ui/window/window_context.h"

#include <QTimer>

#include <filesystem>

namespace jitscope {

class BackupFile;
class FileActions;
struct LeftEdits;

/// Keeps a copy of unsaved edits on disk. Copies that a crash has left are offered back on the welcome page, and when
/// their model is opened.
class EditBackup : public QObject {
    Q_OBJECT

public:
    /// Windows may share the folder.
    EditBackup(const WindowContext& context, FileActions& files, std::filesystem::path folder);
    /// Unsaved edits stay on disk unless giveUp() was called.
    ~EditBackup() override;

    /// For a window that closes with the user's consent.
    void giveUp();

private:
    void update();
    void dropOwn();
    void lookForLeftEdits();
    void offer(const std::shared_ptr<const LeftEdits>& left);
    void restore(const std::shared_ptr<const LeftEdits>& left);
    void discard(const LeftEdits& left);

    WindowContext m_context;
    FileActions& m_files;
    std::filesystem::path m_folder;
    std::shared_ptr<BackupFile> m_own;
    bool m_isGivenUp = false;
    bool m_hasReportedFailure = false;
    QTimer m_pause;
    BackgroundJob m_writeJob{this};
    BackgroundJob m_findJob{this};
};

} // namespace jitscope
