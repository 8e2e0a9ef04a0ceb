#pragma once

#include "ui/canvas/colours/colouring.h"
#include "ui/canvas/colours/theme.h"
#include "ui/canvas/outline/selection.h"
#include "ui/canvas/scene/camera.h"
#include "ui/canvas/scene/scene.h"

namespace jitscope {

class Shapes;

/// All that is needed to draw the graph, on any thread: the window, the exported pictures and the report start from
/// this. Copies are cheap.
struct Picture {
    /// Both or neither are null.
    std::shared_ptr<const Scene> scene;
    std::shared_ptr<const Colouring> colouring;
    /// For the labels of edges; may be null.
    std::shared_ptr<const Shapes> shapes;
    /// The same for an edge that is pointed at, and so also there without the labels; may be null.
    std::shared_ptr<const Shapes> tensors;
    /// Null when nothing is highlighted.
    std::shared_ptr<const Marks> marks;
    const Theme* theme = &Theme::light();

    bool operator==(const Picture&) const = default;
};

/// One look at a picture.
struct Frame {
    Picture picture;
    Camera camera;
    /// Without names and badges, for the minimap.
    bool isBare = false;
    bool operator==(const Frame&) const = default;
};

} // namespace jitscope
