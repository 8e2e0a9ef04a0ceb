#pragma once

#include "ui/canvas/drawing/scene_painter.h"

namespace jitscope {

/// What is drawn on top of a frame and changes too often to be a part of it. The items are of the frame's outline.
struct Overlay {
    ItemId hovered;
    std::vector<ItemId> selected;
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
