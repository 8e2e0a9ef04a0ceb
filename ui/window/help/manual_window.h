#pragma once

#include "ui/document/background_job.h"

#include <QDialog>
#include <QUrl>

#include <memory>

class QLineEdit;
class QTextBrowser;
class QTextDocument;

namespace jitscope {

/// The manual that is built into the program.
class ManualWindow : public QDialog {
    Q_OBJECT

public:
    explicit ManualWindow(QWidget* parent);
    ~ManualWindow() override;

    /// A page of `docs`, perhaps with a heading: "window.md#search". Empty gives the contents.
    void showPage(const QString& page);

private:
    void go(const QUrl& address);
    void load(const QUrl& address);
    void findNext();

    QTextBrowser* m_browser;
    QLineEdit* m_find;
    QAction* m_back;
    std::shared_ptr<QTextDocument> m_page;
    /// The page on screen is the last.
    QList<QUrl> m_history;
    BackgroundJob m_job{this};
};

/// As a link to the heading spells it: "tool-bar-and-status-bar".
QString anchorOf(const QString& heading);

} // namespace jitscope
