#pragma once

#include "ui/canvas/colouring.h"
#include "ui/canvas/scene.h"
#include "ui/canvas/theme.h"

namespace jitscope {

class Shapes;

/// Whether an item is highlighted, or holds one that is.
using Marks = IdVector<ItemId, bool>;

/// All that is needed to draw the graph, on any thread. Copies are cheap.
struct Picture {
    /// Both or neither are null.
    std::shared_ptr<const Scene> scene;
    std::shared_ptr<const Colouring> colouring;
    /// For the labels of edges; may be null.
    std::shared_ptr<const Shapes> shapes;
    /// Null when nothing is highlighted.
    std::shared_ptr<const Marks> marks;
    const Theme* theme = &Theme::light();

    bool operator==(const Picture&) const = default;
};

} // namespace jitscope
