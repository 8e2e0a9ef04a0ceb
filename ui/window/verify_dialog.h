#pragma once

#include "ui/document/background_job.h"
#include "ui/window/window_context.h"

#include <QDialog>

class QLineEdit;
class QProgressBar;
class QPushButton;

namespace jitscope {

class DetailsView;
class ElidedLabel;

/// Runs the original and the export in the user's own TensorFlow, and shows how they compare with the prediction.
/// Closing it ends the run.
class VerifyDialog : public QDialog {
    Q_OBJECT

public:
    explicit VerifyDialog(const WindowContext& context);

private:
    void start();
    void showRunning(bool running);

    WindowContext m_context;
    QLineEdit* m_python;
    QPushButton* m_start;
    QPushButton* m_stop;
    ElidedLabel* m_stage;
    QProgressBar* m_progress;
    DetailsView* m_report;
    BackgroundJob m_job{this};
};

} // namespace jitscope
