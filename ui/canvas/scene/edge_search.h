#pragma once

#include "ui/canvas/scene/scene.h"

#include <vector>

/// From what is drawn to the edges of the graph that it stands for.
namespace jitscope {

/// A wire or one of its leads.
struct WireHit {
    /// Null for nothing.
    const Wire* wire = nullptr;
    const Lead* lead = nullptr;
    bool operator==(const WireHit&) const = default;
};

/// The nearest within a radius.
WireHit wireAt(const Scene& scene, QPointF point, double radius);
/// At most some hundred.
std::vector<ShownEdge> edgesOn(const Scene& scene, WireHit hit);

/// The edges that leave a box or enter it, in a bundle for each box at their other end. Data comes first, and then
/// what is nearest.
std::vector<std::vector<ShownEdge>> edgesAt(const Scene& scene, const Box& box, TraceDirection direction);

} // namespace jitscope
