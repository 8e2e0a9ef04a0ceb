#include "ui/layout/layout.h"

#include <QLineF>

#include <algorithm>
#include <limits>

namespace jitscope {

void extendStraight(Route& route, QPointF to) {
    const QPointF from = route.back();
    if (from != to) {
        route.insert(route.end(), {from + (to - from) / 3, to - (to - from) / 3, to});
    }
}

void extendCurved(Route& route, QPointF to) {
    const QPointF from = route.back();
    const QPointF bend(0, (to.y() - from.y()) / 2);
    route.insert(route.end(), {from + bend, to - bend, to});
}

void extendAround(Route& route, const std::vector<QPointF>& corners, QPointF to) {
    constexpr double radius = 10;
    const auto stepTowards = [&](QPointF corner, QPointF other) {
        const double length = QLineF(corner, other).length();
        return length > 0 ? corner + (other - corner) * (std::min(radius, length / 2) / length) : corner;
    };
    for (std::size_t i = 0; i < corners.size(); ++i) {
        const QPointF corner = corners[i];
        const QPointF in = stepTowards(corner, route.back());
        const QPointF out = stepTowards(corner, i + 1 < corners.size() ? corners[i + 1] : to);
        extendStraight(route, in);
        route.insert(route.end(), {(in + corner) / 2, (out + corner) / 2, out});
    }
    extendStraight(route, to);
}

QPointF pointOnCurve(const Route& route, std::size_t start, double t) {
    const double s = 1 - t;
    return s * s * (s * route[start] + 3 * t * route[start + 1]) +
           t * t * (3 * s * route[start + 2] + t * route[start + 3]);
}

QPointF pointAlong(const Route& route, double fraction) {
    const auto lengthAt = [&](std::size_t i) { return QLineF(route[i], route[i + 3]).length(); };
    double left = 0;
    for (std::size_t i = 0; i + 3 < route.size(); i += 3) {
        left += lengthAt(i) * fraction;
    }
    for (std::size_t i = 0; i + 3 < route.size(); i += 3) {
        const double length = lengthAt(i);
        if (left < length) {
            return pointOnCurve(route, i, left / length);
        }
        left -= length;
    }
    return route.back();
}

void normalise(Layout& layout, const LayoutGraph& graph) {
    if (graph.nodes.empty()) {
        layout.size = {0, 0};
        return;
    }
    constexpr double far = std::numeric_limits<double>::max();
    QPointF low(far, far);
    QPointF high(-far, -far);
    const auto include = [&](QPointF point) {
        low = {std::min(low.x(), point.x()), std::min(low.y(), point.y())};
        high = {std::max(high.x(), point.x()), std::max(high.y(), point.y())};
    };
    for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
        const QPointF half(graph.nodes[i].size.width() / 2, graph.nodes[i].size.height() / 2);
        include(layout.centres[i] - half);
        include(layout.centres[i] + half);
    }
    for (const Route& route : layout.routes) {
        std::ranges::for_each(route, include);
    }
    for (QPointF& centre : layout.centres) {
        centre -= low;
    }
    for (Route& route : layout.routes) {
        for (QPointF& point : route) {
            point -= low;
        }
    }
    layout.size = {high.x() - low.x(), high.y() - low.y()};
}

} // namespace jitscope
