#pragma once

#include "ui/canvas/scene.h"

namespace jitscope {

/// The groups to open at first: as many levels as can be read in a viewport of that size, and never one lone box.
OpenGroups chooseFirstView(const std::shared_ptr<const Outline>& outline, QSizeF viewport);

} // namespace jitscope
