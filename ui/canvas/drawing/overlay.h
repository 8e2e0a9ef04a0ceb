#pragma once

#include "ui/canvas/drawing/scene_painter.h"

#include <optional>

namespace jitscope {

/// Edges that are drawn from end to end, with their types and shapes.
struct LitEdges {
    std::vector<ShownEdge> edges;
    /// Where the words go, in the scene. Without it, they follow the part of the first edge that is in sight.
    std::optional<QPointF> point;
};

/// What is drawn on top of a frame and changes too often to be a part of it. The items are of the frame's outline.
struct Overlay {
    ItemId hovered;
    std::vector<ItemId> selected;
    LitEdges hoveredEdges;
    /// They stay lit until another choice is made.
    LitEdges followedEdges;
    std::vector<ItemId> path;
    bool pathIsCycle = false;
    /// What a tool has touched, until the new colours arrive.
    std::vector<ItemId> stroke;
    QColor strokeColour;
    /// The rectangle being dragged, in the scene.
    QRectF band;
};

void paintOverlay(QPainter& painter, const Frame& frame, const Overlay& overlay);

} // namespace jitscope
