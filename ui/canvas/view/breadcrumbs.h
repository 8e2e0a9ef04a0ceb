#pragma once

#include "ui/canvas/scene/scene.h"

#include <QWidget>

class QAction;
class QHBoxLayout;
class QLabel;

namespace jitscope {

/// The bar above the graph: back and forward, then the groups around the selection or around the middle of the view.
/// In a focus it has the ways out instead.
class Breadcrumbs : public QWidget {
    Q_OBJECT

public:
    Breadcrumbs(QAction* back, QAction* forward, const QList<QAction*>& waysOutOfFocus, QWidget* parent = nullptr);

    /// A null outline empties the trail.
    void setTrail(const std::shared_ptr<const Outline>& outline, ItemId innermost);

signals:
    void chosen(jitscope::ItemId group);

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    void rebuild();

    QHBoxLayout* m_trail;
    QWidget* m_focusBar;
    QLabel* m_focusTitle;
    std::weak_ptr<const Outline> m_outline;
    ItemId m_innermost;
};

} // namespace jitscope
