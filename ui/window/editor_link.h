#pragma once

#include "ui/window/window_context.h"

class QAction;

namespace jitscope {

/// Opens the source lines that the user clicks in their editor. The action chooses that editor.
QAction* linkEditor(const WindowContext& context);

} // namespace jitscope
