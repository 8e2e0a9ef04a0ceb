#include "ui/canvas/scene/edge_search.h"

#include <algorithm>
#include <map>

namespace jitscope {
namespace {

constexpr std::size_t maxEdges = 400;

double distanceTo(QPointF point, QPointF from, QPointF to) {
    const QPointF along = to - from;
    const double length = std::max(QPointF::dotProduct(along, along), 1e-9);
    return QLineF(point, from + along * std::clamp(QPointF::dotProduct(point - from, along) / length, 0.0, 1.0))
        .length();
}

double distanceTo(QPointF point, const Route& route) {
    constexpr int pieces = 12;
    double nearest = QLineF(point, route.front()).length();
    for (std::size_t i = 0; i + 3 < route.size(); i += 3) {
        QPointF from = route[i];
        for (int piece = 1; piece <= pieces; ++piece) {
            const QPointF to = pointOnCurve(route, i, double(piece) / pieces);
            nearest = std::min(nearest, distanceTo(point, std::exchange(from, to), to));
        }
    }
    return nearest;
}

} // namespace

WireHit wireAt(const Scene& scene, QPointF point, double radius) {
    WireHit hit;
    double nearest = radius;
    const auto consider = [&](const Route& route, const QRectF& bounds, WireHit candidate) {
        if (bounds.adjusted(-radius, -radius, radius, radius).contains(point)) {
            if (const double distance = distanceTo(point, route); distance < nearest) {
                nearest = distance;
                hit = candidate;
            }
        }
    };
    // A lead belongs to a wire further out.
    for (ItemId id = scene.boxAt(point).item; id; id = scene.outline()[id].parent) {
        for (const Wire& wire : scene.boxShowing(id).wires) {
            consider(wire.route, wire.bounds, {&wire});
            for (const Lead& lead : wire.leads) {
                consider(lead.route, lead.bounds, {&wire, &lead});
            }
        }
    }
    return hit;
}

std::vector<ShownEdge> edgesOn(const Scene& scene, WireHit hit) {
    std::vector<ShownEdge> edges;
    if (hit.wire == nullptr) {
        return edges;
    }
    const Outline& outline = scene.outline();
    const Link& link = *hit.wire->link;
    const bool startsAtSource = outline.nodesOf(link.from).size() <= outline.nodesOf(link.to).size();
    for (const ShownId node : outline.nodesOf(startsAtSource ? link.from : link.to)) {
        for (const ShownEdge& edge : startsAtSource ? outline.edges().from(node) : outline.edges().to(node)) {
            // A wire with any data is drawn as data.
            if ((edge.kind == EdgeKind::Control) != (link.kind == EdgeKind::Control) ||
                !outline.contains(link.from, outline.itemOf(edge.from.node)) ||
                !outline.contains(link.to, outline.itemOf(edge.to))) {
                continue;
            }
            const auto [from, to] = scene.endsOf(edge);
            if (hit.lead == nullptr || (hit.lead->leadsIn ? to : from)->item == hit.lead->item) {
                edges.push_back(edge);
            }
            if (edges.size() == maxEdges) {
                return edges;
            }
        }
    }
    return edges;
}

std::vector<std::vector<ShownEdge>> edgesAt(const Scene& scene, const Box& box, TraceDirection direction) {
    const Outline& outline = scene.outline();
    const bool isUp = direction == TraceDirection::Upstream;
    std::map<std::tuple<bool, double, ItemId>, std::vector<ShownEdge>> bundles;
    for (const ItemId twin : scene.twinsOf(box.item)) {
        for (const ShownId node : outline.nodesOf(twin)) {
            for (const ShownEdge& edge : isUp ? outline.edges().to(node) : outline.edges().from(node)) {
                const bool isControl = edge.kind == EdgeKind::Control;
                if (outline.contains(twin, outline.itemOf(isUp ? ShownId(edge.from.node) : edge.to)) ||
                    (isControl && !scene.options().showsControlEdges)) {
                    continue;
                }
                const auto [from, to] = scene.endsOf(edge);
                const Box& own = isUp ? *to : *from;
                const Box& other = isUp ? *from : *to;
                if (outline.contains(box.item, own.item) && !outline.contains(other.item, box.item)) {
                    const double distance = QLineF(box.rect.center(), other.rect.center()).length();
                    bundles[{isControl, distance, other.item}].push_back(edge);
                }
            }
        }
    }
    std::vector<std::vector<ShownEdge>> sorted;
    for (auto& [key, edges] : bundles) {
        edges.resize(std::min(edges.size(), maxEdges));
        sorted.push_back(std::move(edges));
    }
    return sorted;
}

} // namespace jitscope
