#pragma once

#include "ui/canvas/camera.h"
#include "ui/canvas/picture.h"

class QPainter;

namespace jitscope {

/// One look at a picture.
struct Frame {
    Picture picture;
    Camera camera;
    /// Without names and badges, for the minimap.
    bool isBare = false;
    bool operator==(const Frame&) const = default;
};

/// Fills the viewport. Its cost depends on what can be seen, not on the size of the graph. Usable from any thread.
void paintFrame(QPainter& painter, const Frame& frame);

/// Whether that would take only a few milliseconds.
bool isQuickToPaint(const Frame& frame);

/// "[1,56,56,64]" or "3 tensors"; empty when there is nothing to say.
QString labelOf(const Link& link, const Shapes* shapes);

} // namespace jitscope
