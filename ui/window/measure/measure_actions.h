#pragma once

#include "ui/canvas/outline/view_options.h"
#include "ui/window/measure/measurements.h"
#include "ui/window/window_context.h"

#include <QList>

class QAction;
class QMenu;

namespace jitscope {

/// Starts measurements, and carries their results to the graph and the project: colours, previews, edits and offers.
class MeasureActions : public QObject {
    Q_OBJECT

public:
    explicit MeasureActions(const WindowContext& context);

    [[nodiscard]] Measurements& measurements() { return m_measurements; }
    void addTo(QMenu& menu) const;
    /// In the order of MeasureTask.
    [[nodiscard]] const QList<QAction*>& taskActions() const { return m_tasks; }
    [[nodiscard]] QAction* stopAction() const { return m_stop; }
    [[nodiscard]] QAction* applyBestAction() const { return m_applyBest; }

    /// Each of these does nothing once its result no longer holds. Trials go by their position in the last search.
    void preview(std::size_t trial);
    void apply(std::size_t trial);
    void applyRemedy();
    void showCulprits();
    void saveBugReport();
    void colourBy(ColourMode mode) const;

private:
    struct Preview {
        int search = 0;
        std::size_t trial = 0;
    };

    /// Null unless there is one that fits the open graph, or the project as it is.
    [[nodiscard]] std::shared_ptr<const Tuned> usableSearch() const;
    [[nodiscard]] std::shared_ptr<const Bisected> currentBisection() const;
    void update();
    void showTimes();
    void showPreview();
    void offerGpu();
    void writeBugReport(const std::shared_ptr<const Bisected>& bisected, const std::filesystem::path& folder,
                        bool overwrite);

    WindowContext m_context;
    Measurements m_measurements;
    QList<QAction*> m_tasks;
    QAction* m_stop;
    QAction* m_applyBest;
    QAction* m_endPreview;
    QAction* m_applyRemedy;
    QAction* m_saveReport;
    BackgroundJob m_reportJob{this};
    Preview m_preview;
    QString m_previewText;
    bool m_hasOfferedGpu = false;
};

} // namespace jitscope
