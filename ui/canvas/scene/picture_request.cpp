#include "ui/canvas/scene/picture_request.h"

#include "engine/analysis/analysis.h"
#include "ui/canvas/colours/cluster_palette.h"
#include "ui/canvas/scene/first_view.h"
#include "ui/layout/layout_cache.h"

#include <algorithm>

namespace jitscope {
namespace {

std::shared_ptr<const Outline> outlineFor(const PictureRequest& request, const Picture& previous, const Job& job) {
    const std::shared_ptr<const Prediction>& prediction = request.colours.analysis->prediction;
    const ViewMode mode = request.focus ? ViewMode::Written : request.mode;
    if (const Outline* outline = previous.scene ? &previous.scene->outline() : nullptr;
        outline != nullptr && outline->shown().shows(*prediction, mode) && outline->focus() == request.focus &&
        (request.focus || outline->tucksConstants() == request.tucksConstants)) {
        return previous.scene->sharedOutline();
    }
    if (request.focus) {
        return std::make_shared<const Outline>(ShownGraph(prediction, mode), request.focus);
    }
    return std::make_shared<const Outline>(ShownGraph(prediction, request.mode), request.tucksConstants, job);
}

/// False for the groups of a model that has changed beyond recognition.
bool fits(const OpenGroups& open, const Outline& outline) {
    return open.empty() || std::ranges::any_of(outline.items(), [&](ItemId id) {
               return open.contains(outline[id].key) || open.contains(onceKeyOf(outline[id].key));
           });
}

std::shared_ptr<const OpenGroups> openGroupsFor(const PictureRequest& request,
                                                const std::shared_ptr<const Outline>& outline, LayoutCache& cache,
                                                const Job& job) {
    const std::shared_ptr<const OpenGroups> open = request.open && fits(*request.open, *outline)
                                                       ? request.open
                                                       : std::make_shared<const OpenGroups>(chooseFirstView(
                                                             outline, *request.colours.analysis->prediction,
                                                             {request.viewport, request.showsBlocksOnce}, cache, job));
    OpenGroups more;
    for (const WrittenId node : request.revealed) {
        const ItemId item = outline->itemOfPainted(node);
        for (const ItemId group : outline->pathTo(item ? (*outline)[item].parent : ItemId())) {
            if (!open->contains((*outline)[group].key)) {
                more.insert((*outline)[group].key);
            }
        }
    }
    if (more.empty()) {
        return open;
    }
    more.insert(open->begin(), open->end());
    return std::make_shared<const OpenGroups>(std::move(more));
}

} // namespace

PictureRequest PictureRequest::of(std::shared_ptr<const Analysis> analysis) {
    auto palette = std::make_shared<const ClusterPalette>(*analysis->prediction, nullptr);
    return {.colours = {.analysis = std::move(analysis), .palette = std::move(palette)}};
}

Picture buildPicture(const PictureRequest& request, const Picture& previous, LayoutCache& cache, const Job& job) {
    const std::shared_ptr<const Outline> outline = outlineFor(request, previous, job);
    const bool isSameOutline = previous.scene && previous.scene->sharedOutline() == outline;
    Picture picture = isSameOutline ? previous : Picture();

    if (!isSameOutline || picture.colouring->source() != request.colours) {
        picture.colouring = std::make_shared<const Colouring>(outline, request.colours);
    }
    job.throwIfStopped();
    const Scene::Options options{openGroupsFor(request, outline, cache, job), request.showsControlEdges, true};
    if (!isSameOutline || picture.scene->options() != options) {
        picture.scene = std::make_shared<const Scene>(outline, options, cache, job);
    }
    picture.shapes = request.showsShapes ? picture.tensors : nullptr;
    return picture;
}

Picture withShapes(Picture picture, const PictureRequest& request) {
    const auto& analysis = request.colours.analysis;
    const bool isWritten = picture.scene->outline().shown().mode() == ViewMode::Written;
    picture.tensors = {analysis, isWritten ? &analysis->shapes.written() : &analysis->shapes.rewritten()};
    picture.shapes = request.showsShapes ? picture.tensors : nullptr;
    return picture;
}

Picture finishedPicture(PictureRequest request, std::optional<std::uint32_t> levels, const Job& job) {
    LayoutCache cache;
    Picture picture;
    if (levels) {
        request.open = std::make_shared<OpenGroups>();
        picture = buildPicture(request, picture, cache, job);
        request.open = std::make_shared<OpenGroups>(groupsToDepth(picture.scene->outline(), *levels));
    }
    return withShapes(buildPicture(request, picture, cache, job), request);
}

} // namespace jitscope
