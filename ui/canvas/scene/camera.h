#pragma once

#include <QRectF>
#include <QTransform>

namespace jitscope {

/// What part of a scene a viewport shows.
struct Camera {
    static constexpr double maxZoom = 4;

    /// In the scene.
    QPointF centre;
    double zoom = 1;
    QSizeF viewport;

    [[nodiscard]] QPointF toScene(QPointF point) const;
    [[nodiscard]] QPointF toScreen(QPointF point) const;
    [[nodiscard]] QRectF toScreen(const QRectF& rect) const;
    [[nodiscard]] QTransform transform() const;
    [[nodiscard]] QRectF visible() const;

    /// Centred on the rectangle, as near as shows all of it.
    [[nodiscard]] Camera fitting(const QRectF& rect, double nearest = 1.15) const;
    /// Moved as little as shows the rectangle, or its top left where it is too big.
    [[nodiscard]] Camera including(const QRectF& rect) const;
    /// With another zoom, and the same thing under a point of the screen.
    [[nodiscard]] Camera zoomed(double newZoom, QPointF fixed) const;
    bool operator==(const Camera&) const = default;
};

} // namespace jitscope
