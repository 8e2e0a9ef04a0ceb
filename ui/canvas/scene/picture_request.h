#pragma once

#include "ui/canvas/scene/picture.h"

#include <optional>

namespace jitscope {

/// All that a picture depends on.
struct PictureRequest {
    ColourSource colours;
    ViewMode mode = ViewMode::Written;
    /// Null for the first view, which depends on `viewport`.
    std::shared_ptr<const OpenGroups> open;
    QSizeF viewport;
    /// Shown in place of the graph of that mode; may be null.
    std::shared_ptr<const Focus> focus;
    /// Painted nodes whose groups are to be opened as well.
    std::vector<WrittenId> revealed;
    bool tucksConstants = true;
    bool showsControlEdges = true;
    bool showsShapes = true;
    /// Whether the first view opens a Repeat to show one block, and not all.
    bool showsBlocksOnce = false;

    /// For a picture of an analysis that has no earlier one.
    static PictureRequest of(std::shared_ptr<const Analysis> analysis);
};

/// Makes only the parts that `previous` does not have, and leaves out the shapes, which can take long.
Picture buildPicture(const PictureRequest& request, const Picture& previous, LayoutCache& cache, const Job& job);
/// The picture with the shapes of its edges. Nothing moves.
Picture withShapes(Picture picture, const PictureRequest& request);

/// Both at once. `levels` opens the groups down to that depth, in place of those of the request.
Picture finishedPicture(PictureRequest request, std::optional<std::uint32_t> levels = {}, const Job& job = {});

} // namespace jitscope
