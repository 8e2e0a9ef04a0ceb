#pragma once

#include "engine/runtime/examination.h"
#include "ui/panels/widgets/panel.h"

class QLineEdit;
class QSpinBox;

namespace jitscope {

class ElidedLabel;
class RowView;
class RunValueView;
struct Row;

/// Runs the entry in Jitscope's own engine, and shows its outputs, any node's value and where the time went.
class RunPanel : public Panel {
    Q_OBJECT

public:
    explicit RunPanel(Document& document);

    /// For the window's menu.
    [[nodiscard]] QList<QAction*> menuActions() const { return {m_run, m_stop, m_feed, m_generate}; }
    /// Takes the chosen input from this file. A .npz file serves every input that it has an array for.
    void feedFrom(const std::filesystem::path& file);

signals:
    /// By the ids of the document's graph; empty when there are no times any more.
    void timesChanged(const jitscope::PerNode<double>& seconds);

protected:
    void refresh() override;

private:
    QWidget* makeToolBar();
    void startOver();
    void run();
    void setResult(const runtime::Trial& trial, std::shared_ptr<const runtime::Examination> result,
                   std::shared_ptr<const Row> rows);
    void showRows(std::shared_ptr<const Row> rows);
    void showSources();
    void showRow(const Row& row);
    void showNode(NodeId id);
    void showValue(const QString& name, const Tensor& value);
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
    QAction* m_stop = nullptr;
    QAction* m_feed = nullptr;
    QAction* m_generate = nullptr;
    BackgroundJob m_runJob;
    BackgroundJob m_valueJob;

    std::vector<runtime::Input> m_inputs;
    runtime::FeedSources m_sources;
    /// What `m_result` came from.
    runtime::Trial m_trial;
    std::shared_ptr<const runtime::Examination> m_result;
};

} // namespace jitscope
