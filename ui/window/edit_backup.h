#pragma once

#include "ui/document/background_job.h"
#include "ui/window/window_context.h"

#include <QTimer>

namespace jitscope {

/// Keeps a copy of unsaved edits on disk. When a model is opened for which a crash has left such a copy, it offers
/// the edits back.
class EditBackup : public QObject {
    Q_OBJECT

public:
    /// Windows may share the folder.
    EditBackup(const WindowContext& context, QString folder);
    /// Removes the copy: by now the edits are saved or given up.
    ~EditBackup() override;

private:
    class Copy;
    void modelChanged();
    void update();
    void offer(const std::shared_ptr<Copy>& orphan);
    /// What the names of the open model's copies start with.
    [[nodiscard]] QString modelKey() const;

    WindowContext m_context;
    QString m_folder;
    std::shared_ptr<Copy> m_own;
    QTimer m_pause;
    BackgroundJob m_writeJob{this};
    BackgroundJob m_findJob{this};
};

} // namespace jitscope
