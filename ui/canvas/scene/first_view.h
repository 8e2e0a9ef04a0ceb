#pragma once

#include "ui/canvas/scene/scene.h"

namespace jitscope {

struct FirstViewOptions {
    QSizeF viewport;
    bool showsBlocksOnce = false;
};

/// The groups to open at first: as many levels as can be read in a viewport of that size, and never one lone box.
/// Groups in which nothing runs, such as a saver, stay closed.
OpenGroups chooseFirstView(const std::shared_ptr<const Outline>& outline, const Prediction& prediction,
                           FirstViewOptions options, LayoutCache& cache, const Job& job);

/// The groups down to a depth: none for 0, and those at the top for 1.
OpenGroups groupsToDepth(const Outline& outline, std::uint32_t depth);

} // namespace jitscope
