#pragma once

#include "ui/document/background_job.h"

#include <QPointer>
#include <QStatusBar>
#include <QTimer>

class QLabel;
class QProgressBar;
class QToolButton;

namespace jitscope {

class Document;
class ElidedLabel;

/// The figures of the analysis, the last edit's effect, and the progress of long work with a way to cancel it.
class StatusLine : public QStatusBar {
    Q_OBJECT

public:
    explicit StatusLine(Document& document);

    /// Shows `activity` while the job runs for longer than a moment. Of several, the one watched first is shown.
    void watch(BackgroundJob& job, const QString& activity);
    /// Plain text, which stays until the next note or analysis.
    void note(const QString& text);
    [[nodiscard]] QAction* cancelAction() const { return m_cancel; }

signals:
    void cancelled(jitscope::BackgroundJob* job);

private:
    struct Watched {
        QPointer<BackgroundJob> job;
        QString activity;
        QString stage;
        double fraction = -1;
    };

    void showAnalysis();
    void showProgress();
    void runningChanged();
    [[nodiscard]] const Watched* running() const;

    Document& m_document;
    ElidedLabel* m_headline;
    ElidedLabel* m_note;
    QLabel* m_activity;
    QProgressBar* m_progress;
    QToolButton* m_cancelButton;
    QAction* m_cancel;
    QTimer m_patience;
    BackgroundJob m_effectJob{this};
    std::vector<Watched> m_watched;
};

} // namespace jitscope
