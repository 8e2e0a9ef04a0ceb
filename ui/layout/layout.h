#pragma once

#include <QPointF>
#include <QSizeF>

#include <cstddef>
#include <cstdint>
#include <vector>

/// Sizes and edges go in, geometry comes out. Graphs flow from top to bottom.
namespace jitscope {

/// Free space between neighbours in a row, and between rows.
inline constexpr double nodeGap = 22;
inline constexpr double rankGap = 34;

struct LayoutNode {
    /// A pinned node is in a row above, or below, all the others.
    enum class Pin : std::uint8_t { None, Top, Bottom };

    QSizeF size;
    Pin pin = Pin::None;
};

struct LayoutEdge {
    std::size_t from = 0;
    std::size_t to = 0;
    auto operator<=>(const LayoutEdge&) const = default;
};

/// No edge joins a node to itself.
struct LayoutGraph {
    std::vector<LayoutNode> nodes;
    std::vector<LayoutEdge> edges;
};

/// Cubic Bézier curves, end to end: a start and three more points for each.
using Route = std::vector<QPointF>;

/// Everything lies between the origin and `size`.
struct Layout {
    QSizeF size;
    std::vector<QPointF> centres;
    /// One for each edge, from the border of its source to that of its target.
    std::vector<Route> routes;
};

/// Continues a route that has a start: straight, or leaving and arriving vertically.
void extendStraight(Route& route, QPointF to);
void extendCurved(Route& route, QPointF to);
/// Continues it along straight lines with rounded corners.
void extendAround(Route& route, const std::vector<QPointF>& corners, QPointF to);
/// On the curve that starts at `route[start]`, for `t` from 0 to 1.
QPointF pointOnCurve(const Route& route, std::size_t start, double t);
/// The point at a fraction of the length, roughly.
QPointF pointAlong(const Route& route, double fraction);

/// Moves the geometry so that it starts at the origin, and sets the size.
void normalise(Layout& layout, const LayoutGraph& graph);

} // namespace jitscope
