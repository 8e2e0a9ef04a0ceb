#include "ui/canvas/view/minimap.h"

#include "ui/canvas/view/canvas.h"

#include <QMouseEvent>
#include <QPainter>

namespace jitscope {

Minimap::Minimap(Canvas& canvas) : QWidget(&canvas), m_canvas(canvas) {
    setAccessibleName(tr("Minimap"));
    setCursor(Qt::PointingHandCursor);
    setAttribute(Qt::WA_OpaquePaintEvent);
    setAttribute(Qt::WA_NoMousePropagation);
    hide();
    connect(&canvas, &Canvas::frameArrived, this, &Minimap::follow);
    connect(&m_backdrop, &Backdrop::repainted, this, [this] {
        update();
        emit frameArrived();
    });
}

void Minimap::setWanted(bool isWanted) {
    m_isWanted = isWanted;
    follow();
}

void Minimap::follow() {
    constexpr int margin = 10;
    const Scene* scene = m_canvas.scene();
    const QRectF bounds = scene != nullptr ? scene->bounds() : QRectF();
    if (!m_isWanted || bounds.isEmpty() || m_canvas.camera().visible().contains(bounds.adjusted(12, 12, -12, -12))) {
        m_backdrop.setFrame({}, 1);
        hide();
        return;
    }
    const QSizeF room = QSizeF(190, 140).boundedTo(QSizeF(m_canvas.size()) / 3.5);
    const QSize size = bounds.size().scaled(room, Qt::KeepAspectRatio).toSize().expandedTo({48, 36});
    setGeometry({QPoint(m_canvas.width() - size.width() - margin, m_canvas.height() - size.height() - margin), size});
    m_camera = Camera{.viewport = size}.fitting(bounds, 0.2);
    m_backdrop.setFrame({m_canvas.picture(), m_camera, true}, devicePixelRatioF());
    show();
    update();
}

void Minimap::paintEvent(QPaintEvent* /*event*/) {
    const Theme& theme = Theme::of(palette());
    QPainter painter(this);
    m_backdrop.draw(painter, !isVisible());
    painter.setPen(theme.outline);
    painter.drawRect(rect().adjusted(0, 0, -1, -1));

    QRectF view = m_camera.toScreen(m_canvas.camera().visible());
    const QPointF centre = view.center();
    view.setSize(view.size().expandedTo({5, 5}));
    view.moveCenter(centre);
    QColor shade = theme.selection;
    shade.setAlphaF(0.12F);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(theme.selection, 1.5));
    painter.setBrush(shade);
    painter.drawRect(view & QRectF(rect()).adjusted(1, 1, -1, -1));
}

void Minimap::mousePressEvent(QMouseEvent* event) { mouseMoveEvent(event); }

void Minimap::mouseMoveEvent(QMouseEvent* event) {
    if (event->buttons() & Qt::LeftButton) {
        Camera camera = m_canvas.camera();
        camera.centre = m_camera.toScene(event->position());
        m_canvas.steer(camera);
    }
}

} // namespace jitscope
