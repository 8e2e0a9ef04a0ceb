#pragma once

#include "ui/panels/run_rows.h"
#include "ui/panels/widgets/panel.h"

class QLineEdit;
class QSpinBox;

namespace jitscope {

class ElidedLabel;
class RowView;

/// Runs the entry in Jitscope's own engine, and shows its outputs, any node's value and where the time went.
class RunPanel : public Panel {
    Q_OBJECT

public:
    explicit RunPanel(Document& document);

    /// For the window's menu.
    [[nodiscard]] QList<QAction*> menuActions() const { return {m_run, m_time, m_stop, m_feed, m_generate}; }
    /// Takes the chosen input from this file. A .npz file serves every input that it has an array for.
    void feedFrom(const std::filesystem::path& file);

    /// Those that name no input of the entry are kept, and not used.
    void setSources(runtime::FeedSources sources);

signals:
    /// The user changed them here.
    void sourcesChanged(const jitscope::runtime::FeedSources& sources);
    /// By the ids of the document's graph; empty when there are no times any more.
    void timesChanged(const jitscope::IdVector<jitscope::WrittenId, double>& seconds);

protected:
    void refresh() override;

private:
    QWidget* makeToolBar();
    void startOver();
    /// Adds to the results on a worker, then calls `show`.
    void find(const std::function<void(const runtime::Trial&, RunResults&, const Job&)>& work,
              const std::function<void()>& show);
    void run();
    void timeWays();

    void setResults(RunResults results, RunRows rows);
    void showExamination();
    /// Chooses the row at the top that has this key.
    void choose(const QString& key);
    void showSources();
    void shareSources();
    void showRow(const Row& row);
    void showNode(WrittenId id);
    void showPicture(const std::function<ValuePicture()>& make);
    void showText(const QString& title, const QString& text);
    void showProblem(const QString& message);
    void applyShape();
    void updateControls();
    /// The input of the current row, or the only one; else null.
    [[nodiscard]] const runtime::Input* chosenInput() const;
    [[nodiscard]] std::size_t nodeCount() const;

    RowView* m_list;
    RunValueView* m_value;
    ElidedLabel* m_status;
    QSpinBox* m_seed;
    QLineEdit* m_shape;
    QAction* m_run = nullptr;
    QAction* m_time = nullptr;

    QAction* m_stop = nullptr;
    QAction* m_feed = nullptr;
    QAction* m_generate = nullptr;
    BackgroundJob m_runJob;
    BackgroundJob m_valueJob;

    std::vector<runtime::Input> m_inputs;
    /// Files and shapes go by Input::name, once the inputs are known.
    runtime::FeedSources m_sources;
    RunResults m_results;
    std::vector<std::function<ValuePicture()>> m_pictures;
};

} // namespace jitscope
