#pragma once

#include "ui/canvas/drawing/legend_painter.h"

#include <QWidget>

namespace jitscope {

/// The strip under the graph that says what its colours and badges mean. It never covers any of the graph.
class Legend : public QWidget {
    Q_OBJECT

public:
    explicit Legend(QWidget* parent = nullptr);

    void setPicture(const Picture& picture);
    /// As last painted.
    [[nodiscard]] const std::vector<LegendEntry>& entries() const { return m_entries; }

signals:
    void entryClicked(jitscope::CategoryId category);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    void offer(std::span<const CategoryId> categories, QPoint position);

    Picture m_picture;
    std::vector<LegendEntry> m_entries;
};

} // namespace jitscope
