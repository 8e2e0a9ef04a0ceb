#pragma once

#include "ui/canvas/scene/picture.h"

namespace jitscope {

/// Plain text of a few lines: what an item is, what becomes of it, and what its badges, dots and tags mean.
QString describeItem(const Picture& picture, ItemId id);
QString describeNode(const Picture& picture, ShownId shown);

} // namespace jitscope
