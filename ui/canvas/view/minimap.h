#pragma once

#include "ui/canvas/view/backdrop.h"

#include <QWidget>

namespace jitscope {

class Canvas;

/// The whole graph in a corner of the canvas, with the visible part framed. It appears only while some of the graph
/// is out of sight. Dragging in it moves the camera.
class Minimap : public QWidget {
    Q_OBJECT

public:
    explicit Minimap(Canvas& canvas);

    void setWanted(bool isWanted);
    [[nodiscard]] bool isSharp() const { return isHidden() || m_backdrop.isSharp(); }

signals:
    void frameArrived();

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;

private:
    void follow();

    Canvas& m_canvas;
    Backdrop m_backdrop;
    Camera m_camera;
    bool m_isWanted = true;
};

} // namespace jitscope
