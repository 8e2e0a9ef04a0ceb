#include "ui/canvas/scene/camera.h"

#include <algorithm>

namespace jitscope {
namespace {

constexpr double screenMargin = 10;

QPointF middleOf(QSizeF size) { return {size.width() / 2, size.height() / 2}; }

} // namespace

QPointF Camera::toScene(QPointF point) const { return centre + (point - middleOf(viewport)) / zoom; }

QPointF Camera::toScreen(QPointF point) const { return (point - centre) * zoom + middleOf(viewport); }

QRectF Camera::toScreen(const QRectF& rect) const { return {toScreen(rect.topLeft()), rect.size() * zoom}; }

QTransform Camera::transform() const {
    const QPointF origin = toScreen(QPointF());
    return {zoom, 0, 0, zoom, origin.x(), origin.y()};
}

QRectF Camera::visible() const { return {toScene({0, 0}), viewport / zoom}; }

Camera Camera::fitting(const QRectF& rect, double nearest) const {
    const auto ratio = [](double room, double size) {
        return std::max(room - screenMargin, 1.0) / std::max(size, 1.0);
    };
    return {rect.center(),
            std::min({ratio(viewport.width(), rect.width()), ratio(viewport.height(), rect.height()), nearest}),
            viewport};
}

Camera Camera::including(const QRectF& rect) const {
    const double margin = screenMargin / zoom;
    const QRectF view = visible().adjusted(margin, margin, -margin, -margin);
    const QPointF shift(std::min(std::max(rect.right() - view.right(), 0.0), rect.left() - view.left()),
                        std::min(std::max(rect.bottom() - view.bottom(), 0.0), rect.top() - view.top()));
    return {centre + shift, zoom, viewport};
}

Camera Camera::zoomed(double newZoom, QPointF fixed) const {
    return {toScene(fixed) - (fixed - middleOf(viewport)) / newZoom, newZoom, viewport};
}

} // namespace jitscope
