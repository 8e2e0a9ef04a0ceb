#pragma once

#include "ui/window/preferences.h"

namespace jitscope {

/// Sets the style and the palette of the whole application.
void applyAppearance(Appearance appearance);

} // namespace jitscope
