#include "ui/canvas/drawing/badges.h"

namespace jitscope {

Badges badgesOf(const Picture& picture, ItemId item) {
    const Colouring& colouring = *picture.colouring;
    Badges badges{.differs = colouring.hasUnlikeBlocks(item)};
    for (const ItemId twin : picture.scene->twinsOf(item)) {
        const Tone& tone = colouring[twin];
        badges.errors += tone.errors;
        badges.warnings += tone.warnings;
        badges.differs = badges.differs || tone.pattern != colouring[item].pattern;
        badges.isHighlighted = badges.isHighlighted || (picture.marks && (*picture.marks)[twin]);
    }
    return badges;
}

} // namespace jitscope
