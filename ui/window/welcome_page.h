#pragma once

#include <QWidget>

class QLabel;
class QVBoxLayout;

namespace jitscope {

class FileActions;

/// What the window shows while nothing is open: ways to open a file, the examples and the recent files.
class WelcomePage : public QWidget {
    Q_OBJECT

public:
    explicit WelcomePage(FileActions& files);

private:
    void showRecentFiles();

    FileActions& m_files;
    QVBoxLayout* m_recent;
};

} // namespace jitscope
