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

/// A way between the centres in place of a curve that runs into something. Empty if it does not, or if none is found.
Polyline wayAround(const Route& direct, const QRectF& from, const QRectF& to, const std::vector<QRectF>& nearby) {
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
            return way;
        }
        way = shortestWay(from, to, avoided);
    }
    return {};
}

QRectF dotAt(QPointF point) { return {point - QPointF(0.5, 0.5), QSizeF(1, 1)}; }

QPointF stubOf(const Box& box, bool leadsIn) { return {box.stubX(), leadsIn ? box.rect.top() : box.rect.bottom()}; }

Route plainLead(const Wire& wire, const Box& box, bool leadsIn) {
    Route route{leadsIn ? wire.route.back() : stubOf(box, false)};
    extendCurved(route, leadsIn ? stubOf(box, true) : wire.route.front());
    return route;
}

} // namespace

Route routeAround(const Scene& scene, const Box& from, const Box& to) {
    Route direct = scene.routeBetween(from, to);
    // A route of several curves is a wire, for which the layout has made room.
    if (direct.size() != 4 || from.rect.intersects(to.rect)) {
        return direct;
    }
    Polyline way = wayAround(direct, from.rect, to.rect, obstaclesNear(scene, from, to));
    if (way.empty()) {
        return direct;
    }
    way.front() = borderTowards(from.rect, way[1]);
    way.back() = borderTowards(to.rect, way[way.size() - 2]);
    return rounded(way);
}

Route routeOfLead(const Scene& scene, const Wire& wire, const Box& box, bool leadsIn) {
    const Outline& outline = scene.outline();
    const Box& group = scene.boxShowing(leadsIn ? wire.link->to : wire.link->from);
    std::vector<QRectF> obstacles;
    for (const Box* around = &box; around != &group;) {
        const Box* inner = std::exchange(around, &scene.boxShowing(outline[around->item].parent));
        for (const Box& other : scene.childrenOf(*around)) {
            if (&other != inner) {
                obstacles.push_back(grown(other.rect, clearance));
            }
        }
    }
    // It leaves and arrives vertically, so the search is between points a little way off.
    const QPointF step(0, leadsIn ? turnDistance + 3 : -turnDistance);
    const QPointF border = leadsIn ? wire.route.back() : wire.route.front();
    const QPointF stub = stubOf(box, leadsIn);
    Route direct = plainLead(wire, box, leadsIn);
    obstacles.push_back(grown(box.rect, -1));
    Polyline way = wayAround(direct, dotAt(border + step), dotAt(stub - step), obstacles);
    if (way.empty()) {
        return direct;
    }
    way.insert(way.begin(), border);
    way.push_back(stub);
    if (!leadsIn) {
        std::ranges::reverse(way);
    }
    return rounded(way);
}

Route routeEndToEnd(const Scene& scene, const Box& from, const Box& to, bool takesCare) {
    const Wire* wire = scene.wireBetween(from, to);
    if (wire == nullptr) {
        return takesCare ? routeAround(scene, from, to) : curveBetween(from.rect, to.rect);
    }
    const auto leadOf = [&](const Box& box, bool leadsIn) {
        const auto known = std::ranges::find_if(
            wire->leads, [&](const Lead& lead) { return lead.item == box.item && lead.leadsIn == leadsIn; });
        return known != wire->leads.end() ? known->route
               : takesCare                ? routeOfLead(scene, *wire, box, leadsIn)
                                          : plainLead(*wire, box, leadsIn);
    };
    Route route = from.item == wire->link->from ? Route{wire->route.front()} : leadOf(from, false);
    route.insert(route.end(), wire->route.begin() + 1, wire->route.end());
    if (to.item != wire->link->to) {
        const Route rest = leadOf(to, true);
        route.insert(route.end(), rest.begin() + 1, rest.end());
    }
    return route;
}

} // namespace jitscope
