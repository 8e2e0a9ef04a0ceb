#pragma once

#include "ui/canvas/scene/picture.h"

namespace jitscope {

/// What a box has to report, for itself and for the twins that it stands for; see Scene::twinsOf().
struct Badges {
    std::uint32_t errors = 0;
    std::uint32_t warnings = 0;
    /// It stands for blocks, or for a part of each, that do not all fare alike.
    bool differs = false;
    bool isHighlighted = false;

    [[nodiscard]] bool any() const { return errors > 0 || warnings > 0 || differs; }
};

Badges badgesOf(const Picture& picture, ItemId item);

} // namespace jitscope
