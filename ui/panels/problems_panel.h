#pragma once

#include "ui/panels/widgets/panel.h"

namespace jitscope {

class DetailsView;
class RowView;
class VerdictBar;
struct Finding;

/// The findings of the analysis, most important first, above the chosen one's remedies and stack trace. Once the
/// user pauses, it measures what each remedy would gain and ranks the causes by that.
class ProblemsPanel : public Panel {
    Q_OBJECT

public:
    explicit ProblemsPanel(Document& document);

    /// Next problem, previous problem, apply the remedy, measure gains, and those of the verdict bar.
    [[nodiscard]] const QList<QAction*>& menuActions() const { return m_actions; }
    void setMeasuresGains(bool automatically);
    [[nodiscard]] bool isMeasuring() const { return m_pause.isActive() || m_gainsJob.isRunning(); }
    [[nodiscard]] bool isWritingDetails() const { return m_detailsJob.isRunning(); }
    /// Comes to the front, and shows the most important finding on the graph.
    void showFirst();
    [[nodiscard]] BackgroundJob& gainsJob() { return m_gainsJob; }

    [[nodiscard]] VerdictBar& verdictBar() const { return *m_verdictBar; }

protected:
    void refresh() override;

private:
    void analysisChanged();
    void showAnswer();
    void measure();
    void step(int by);
    void showDetails();
    void applyRemedy();
    [[nodiscard]] const Finding* currentFinding() const;

    VerdictBar* m_verdictBar;
    RowView* m_list;
    DetailsView* m_details;
    QAction* m_applyRemedy;
    QList<QAction*> m_actions;
    BackgroundJob m_gainsJob{this};
    BackgroundJob m_detailsJob{this};
    QTimer m_pause;
    bool m_measuresGains = true;
    bool m_choosesFirstRow = false;
    /// The document's analysis with its gains, once they are measured.
    std::shared_ptr<const Analysis> m_measured;
    /// What the rows were made from.
    std::shared_ptr<const Analysis> m_shown;
};

} // namespace jitscope
