#pragma once

#include "ui/canvas/outline/edge_index.h"
#include "ui/canvas/outline/view_options.h"

#include <QObject>
#include <QPointF>

#include <vector>

namespace jitscope {

class Canvas;

/// Keeps one edge of the canvas lit, chosen with the mouse or the keyboard, and travels along it.
class EdgeWalker : public QObject {
    Q_OBJECT

public:
    explicit EdgeWalker(Canvas& canvas);

    [[nodiscard]] bool isFollowing() const;
    /// Lights the first edge that enters or leaves the selected box or, where one is lit, the next.
    void followNext(TraceDirection direction);
    /// Selects the box at the far end and brings it into view.
    void goToFarEnd();
    void letGo();

signals:
    /// With a line that says what is lit now; empty for nothing.
    void changed(const QString& description);

private:
    void follow(std::vector<ShownEdge> edges, TraceDirection direction, const QString& heading);
    void followClicked(const std::vector<ShownEdge>& edges, QPointF point);

    Canvas& m_canvas;
    /// Where the far end is.
    TraceDirection m_direction = TraceDirection::Downstream;
    /// Among the edges of the selected box, the one that the next key lights.
    std::size_t m_next = 0;
};

} // namespace jitscope
