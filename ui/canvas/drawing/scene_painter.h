#pragma once

#include "ui/canvas/scene/picture.h"

class QPainter;

namespace jitscope {

/// Fills the viewport. Its cost depends on what can be seen, not on the size of the graph. Usable from any thread.
void paintFrame(QPainter& painter, const Frame& frame);

/// Whether that would take only a few milliseconds.
bool isQuickToPaint(const Frame& frame);

} // namespace jitscope
