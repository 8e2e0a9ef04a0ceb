#include "ui/canvas/drawing/primitives.h"

#include <QPainter>
#include <QPainterPath>

namespace jitscope {

void drawRoute(QPainter& painter, const Route& route, const QPen& pen, double arrowLength) {
    const QPointF tip = route.back();
    QPointF direction(0, 1);
    for (std::size_t i = route.size() - 1; i-- > 0;) {
        if (const double distance = QLineF(route[i], tip).length(); distance > 3) {
            direction = (tip - route[i]) / distance;
            break;
        }
    }
    QPainterPath path(route.front());
    for (std::size_t i = 1; i + 2 < route.size(); i += 3) {
        // The line stops short, so that it does not blunt the arrowhead.
        const QPointF back = i + 3 == route.size() ? direction * arrowLength * 0.7 : QPointF();
        path.cubicTo(route[i], route[i + 1] - back, route[i + 2] - back);
    }
    painter.strokePath(path, pen);
    if (arrowLength > 0) {
        const QPointF base = tip - direction * arrowLength;
        const QPointF side = QPointF(-direction.y(), direction.x()) * arrowLength * 0.46;
        const std::array corners{tip, base + side, base - side};
        painter.setPen(Qt::NoPen);
        painter.setBrush(pen.color());
        painter.drawConvexPolygon(corners.data(), int(corners.size()));
    }
}

QColor solidOf(const Category& category, const Theme& theme) {
    if (category.look == Category::Look::Coloured) {
        return category.colour;
    }
    return blend(theme.background, theme.outline, category.look == Category::Look::Plain ? 0.85 : 0.3);
}

void drawSwatch(QPainter& painter, const QRectF& rect, double radius, const Category& category, const Theme& theme) {
    switch (category.look) {
    case Category::Look::Coloured:
        drawBordered(painter, rect, radius, theme.tint(category.colour), category.colour, 1.4);
        break;
    case Category::Look::Plain:
        drawBordered(painter, rect, radius, theme.plain, theme.outline);
        break;
    case Category::Look::Ghost:
        painter.setPen(QPen(theme.outline, 1, Qt::DashLine));
        painter.setBrush(category.colour.isValid() ? QBrush(theme.tint(category.colour)) : QBrush());
        painter.drawRoundedRect(rect.adjusted(0.5, 0.5, -0.5, -0.5), radius, radius);
        break;
    }
}

void drawBordered(QPainter& painter, const QRectF& rect, double radius, const QColor& fill, const QColor& border,
                  double borderWidth) {
    painter.setPen(Qt::NoPen);
    painter.setBrush(border);
    painter.drawRoundedRect(rect, radius, radius);
    painter.setBrush(fill);
    painter.drawRoundedRect(rect.adjusted(borderWidth, borderWidth, -borderWidth, -borderWidth), radius - borderWidth,
                            radius - borderWidth);
}

void drawFocusFrame(QPainter& painter, const QRectF& rect, const Theme& theme) {
    painter.setPen(QPen(theme.selection, 2));
    painter.setBrush(Qt::NoBrush);
    painter.drawRect(rect.adjusted(1, 1, -1, -1));
}

} // namespace jitscope
