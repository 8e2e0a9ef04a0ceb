#pragma once

#include "ui/document/background_job.h"
#include "ui/window/window_context.h"

#include <QTimer>
#include <QWidget>

#include <array>

class QLabel;
class QProgressBar;
class QPushButton;

namespace jitscope {

class AnswerButton;
class MeasureActions;
class ProblemsPanel;
struct Standing;

/// Answers the three questions in a line, and offers the next step.
class HeaderBar : public QWidget {
    Q_OBJECT

public:
    HeaderBar(const WindowContext& context, MeasureActions& measure, ProblemsPanel& problems, QAction& exportModel);

    [[nodiscard]] bool isUpToDate() const { return !m_soon.isActive() && !m_job.isRunning(); }

signals:
    /// The user clicked an answer that the Measure panel tells more of.
    void measurePanelWanted();

private:
    void refresh();
    void display(const Standing& standing);

    WindowContext m_context;
    MeasureActions& m_measure;
    ProblemsPanel& m_problems;
    QAction& m_exportModel;
    std::array<AnswerButton*, 3> m_answers{};
    QProgressBar* m_share;
    QLabel* m_shareText;
    QPushButton* m_next;
    std::function<void()> m_takeStep;
    bool m_isCompilingMeasured = false;
    QTimer m_soon;
    BackgroundJob m_job{this};
};

} // namespace jitscope
