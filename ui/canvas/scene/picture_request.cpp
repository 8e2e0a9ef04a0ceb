#include "ui/canvas/scene/picture_request.h"

#include "engine/analysis/analysis.h"
#include "ui/canvas/colours/cluster_palette.h"
#include "ui/canvas/scene/first_view.h"
#include "ui/layout/layout_cache.h"

namespace jitscope {
namespace {

std::shared_ptr<const Outline> outlineFor(const PictureRequest& request, const Picture& previous, const Job& job) {
    const std::shared_ptr<const Prediction>& prediction = request.colours.analysis->prediction;
    if (previous.scene && previous.scene->outline().shown().shows(*prediction, request.mode) &&
        previous.scene->outline().tucksConstants() == request.tucksConstants) {
        return previous.scene->sharedOutline();
    }
    return std::make_shared<const Outline>(ShownGraph(prediction, request.mode), request.tucksConstants, job);
}

std::shared_ptr<const OpenGroups> openGroupsFor(const PictureRequest& request,
                                                const std::shared_ptr<const Outline>& outline, LayoutCache& cache,
                                                const Job& job) {
    const std::shared_ptr<const OpenGroups> open =
        request.open ? request.open
                     : std::make_shared<const OpenGroups>(chooseFirstView(
                           outline, *request.colours.analysis->prediction, request.viewport, cache, job));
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
    const Scene::Options options{openGroupsFor(request, outline, cache, job), request.showsControlEdges};
    if (!isSameOutline || picture.scene->options() != options) {
        picture.scene = std::make_shared<const Scene>(outline, options, cache, job);
    }
    if (!request.showsShapes) {
        picture.shapes = nullptr;
    }
    return picture;
}

Picture withShapes(Picture picture, const PictureRequest& request) {
    if (request.showsShapes) {
        const auto& analysis = request.colours.analysis;
        picture.shapes = {analysis, request.mode == ViewMode::Written ? &analysis->shapes.written()
                                                                      : &analysis->shapes.rewritten()};
    }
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
