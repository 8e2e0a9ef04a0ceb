#include "ui/canvas/scene/detour.h"

#include <algorithm>
#include <limits>

namespace jitscope {
namespace {

using Polyline = std::vector<QPointF>;

/// A route comes no nearer to a box than the first, and turns at the second.
constexpr double clearance = 6;
constexpr double turnDistance = 9;
constexpr double turnRadius = 14;
constexpr double titleWidth = 190;
/// These bound the work, which is done for each frame.
constexpr double searchMargin = 400;
constexpr std::size_t maxNearby = 1500;
constexpr std::size_t maxAvoided = 20;

QRectF grown(const QRectF& rect, double by) { return rect.adjusted(-by, -by, by, by); }

std::vector<QRectF> obstaclesNear(const Scene& scene, const Box& from, const Box& to) {
    const QRectF area = grown(from.rect | to.rect, searchMargin);
    std::vector<QRectF> obstacles;
    for (std::vector<const Box*> pending{&scene[Scene::root]}; !pending.empty() && obstacles.size() <= maxNearby;) {
        const Box& group = *pending.back();
        pending.pop_back();
        for (const Box& box : scene.childrenOf(group)) {
            if (&box == &from || &box == &to || !box.rect.intersects(area)) {
                continue;
            }
            QRectF rect = box.rect;
            if (box.isOpen()) {
                pending.push_back(&box);
                rect = box.header();
                rect.setWidth(std::min(rect.width(), titleWidth));
            }
            obstacles.push_back(grown(rect, clearance));
        }
    }
    return obstacles;
}

bool isInTheWay(const QRectF& obstacle, const Polyline& line) {
    return std::ranges::adjacent_find(line, [&](QPointF a, QPointF b) { return crosses({a, b}, obstacle); }) !=
           line.end();
}

Polyline flattened(const Route& curve) {
    constexpr int pieces = 12;
    Polyline line;
    for (int i = 0; i <= pieces; ++i) {
        const double t = double(i) / pieces;
        const double s = 1 - t;
        line.push_back(s * s * s * curve[0] + 3 * s * s * t * curve[1] + 3 * s * t * t * curve[2] +
                       t * t * t * curve[3]);
    }
    return line;
}

/// A* from centre to centre over the corners of the obstacles. Empty when there is no way.
Polyline shortestWay(const QRectF& from, const QRectF& to, const std::vector<QRectF>& obstacles) {
    constexpr double far = std::numeric_limits<double>::infinity();
    struct Stop {
        QPointF at;
        double distance = far;
        const Stop* previous = nullptr;
        bool isDone = false;
    };
    std::vector<Stop> stops{{from.center(), 0}, {to.center()}};
    for (const QRectF& obstacle : obstacles) {
        const QRectF rect = grown(obstacle, turnDistance - clearance);
        for (const QPointF corner : {rect.topLeft(), rect.topRight(), rect.bottomLeft(), rect.bottomRight()}) {
            if (!from.contains(corner) && !to.contains(corner)) {
                stops.push_back({corner});
            }
        }
    }
    const auto estimate = [&](const Stop& stop) {
        return stop.isDone ? far : stop.distance + QLineF(stop.at, to.center()).length();
    };
    while (!stops[1].isDone) {
        Stop& nearest = *std::ranges::min_element(stops, {}, estimate);
        if (estimate(nearest) == far) {
            return {};
        }
        nearest.isDone = true;
        for (Stop& next : stops) {
            const QLineF leg(nearest.at, next.at);
            if (!next.isDone && nearest.distance + leg.length() < next.distance &&
                std::ranges::none_of(obstacles, [&](const QRectF& obstacle) { return crosses(leg, obstacle); })) {
                next.distance = nearest.distance + leg.length();
                next.previous = &nearest;
            }
        }
    }
    Polyline way;
    for (const Stop* stop = &stops[1]; stop != nullptr; stop = stop->previous) {
        way.push_back(stop->at);
    }
    std::ranges::reverse(way);
    return way;
}

QPointF borderTowards(const QRectF& rect, QPointF outside) {
    const QPointF step = outside - rect.center();
    return rect.center() +
           step / std::max({2 * std::abs(step.x()) / rect.width(), 2 * std::abs(step.y()) / rect.height(), 1.0});
}

Route rounded(const Polyline& way) {
    Route route{way.front()};
    const auto lineTo = [&](QPointF end) {
        const QPointF third = (end - route.back()) / 3;
        route.insert(route.end(), {end - 2 * third, end - third, end});
    };
    for (std::size_t i = 1; i + 1 < way.size(); ++i) {
        const auto towards = [&](QPointF other) {
            return way[i] +
                   (other - way[i]) * std::min(0.5, turnRadius / std::max(QLineF(way[i], other).length(), 1.0));
        };
        lineTo(towards(way[i - 1]));
        route.insert(route.end(), {way[i], way[i], towards(way[i + 1])});
    }
    lineTo(way.back());
    return route;
}

} // namespace

Route routeAround(const Scene& scene, const Box& from, const Box& to) {
    Route direct = scene.routeBetween(from, to);
    // A route of several curves is a wire, for which the layout has made room.
    if (direct.size() != 4 || from.rect.intersects(to.rect)) {
        return direct;
    }
    const std::vector<QRectF> nearby = obstaclesNear(scene, from, to);
    std::vector<QRectF> avoided;
    // Only what has been run into is searched around, and that is seldom more than a few boxes.
    for (Polyline way = flattened(direct); !way.empty() && nearby.size() <= maxNearby;) {
        const std::size_t before = avoided.size();
        std::ranges::copy_if(nearby, std::back_inserter(avoided),
                             [&](const QRectF& obstacle) { return isInTheWay(obstacle, way); });
        if (avoided.empty() || avoided.size() > maxAvoided) {
            break;
        }
        if (avoided.size() == before) {
            way.front() = borderTowards(from.rect, way[1]);
            way.back() = borderTowards(to.rect, way[way.size() - 2]);
            return rounded(way);
        }
        way = shortestWay(from.rect, to.rect, avoided);
    }
    return direct;
}

} // namespace jitscope
