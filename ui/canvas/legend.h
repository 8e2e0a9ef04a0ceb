#pragma once

#include "ui/canvas/picture.h"

#include <QWidget>

namespace jitscope {

inline constexpr int legendHeight = 28;

struct LegendEntry {
    std::vector<CategoryId> categories;
    QRectF rect;
    /// "12 more" or "40 clusters", which open a menu. Any other entry has one category.
    bool isFolded = false;
};

/// Draws one row. Where it is too short, the least telling entries give way to "12 more".
std::vector<LegendEntry> paintLegend(QPainter& painter, const Picture& picture, const QRectF& row);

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

private:
    void offer(std::span<const CategoryId> categories, QPoint position);

    Picture m_picture;
    std::vector<LegendEntry> m_entries;
};

} // namespace jitscope
