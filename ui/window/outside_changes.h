#pragma once

#include "ui/window/disk_watcher.h"
#include "ui/window/window_context.h"

namespace jitscope {

class FileActions;

/// Tells the user when another window or program changes the open model, its variables or the project file.
class OutsideChanges : public QObject {
    Q_OBJECT

public:
    OutsideChanges(const WindowContext& context, FileActions& files);

private:
    void watchModel();
    void offerReload();
    void checkProject();
    void reportProject(bool isGone);

    WindowContext m_context;
    FileActions& m_files;
    DiskWatcher m_model{this};
    DiskWatcher m_project{this};
    BackgroundJob m_checkJob{this};
};

} // namespace jitscope
