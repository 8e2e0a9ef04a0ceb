#include "ui/canvas/picture_source.h"

#include "engine/analysis/analysis.h"
#include "ui/canvas/cluster_palette.h"
#include "ui/canvas/first_view.h"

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
                                                const std::shared_ptr<const Outline>& outline, Layouter& layouter) {
    const std::shared_ptr<const OpenGroups> open =
        request.open ? request.open
                     : std::make_shared<const OpenGroups>(
                           chooseFirstView(outline, *request.colours.analysis->prediction, request.viewport, layouter));
    OpenGroups more;
    for (const NodeId node : request.revealed) {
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

Picture buildPicture(const PictureRequest& request, const Picture& previous, Layouter& layouter, const Job& job) {
    const std::shared_ptr<const Outline> outline = outlineFor(request, previous, job);
    const bool isSameOutline = previous.scene && previous.scene->sharedOutline() == outline;
    Picture picture = isSameOutline ? previous : Picture();

    if (!isSameOutline || picture.colouring->source() != request.colours) {
        picture.colouring = std::make_shared<const Colouring>(outline, request.colours);
    }
    job.throwIfStopped();
    const Scene::Options options{openGroupsFor(request, outline, layouter), request.showsControlEdges};
    if (!isSameOutline || picture.scene->options() != options ||
        (layouter.isLastTry() && !picture.scene->isSettled())) {
        picture.scene = std::make_shared<const Scene>(outline, options, layouter);
    }
    if (!request.showsShapes) {
        picture.shapes = nullptr;
    } else if (!picture.shapes && layouter.isLastTry()) {
        const auto& analysis = request.colours.analysis;
        picture.shapes = {analysis, request.mode == ViewMode::Written ? &analysis->shapes.written()
                                                                      : &analysis->shapes.rewritten()};
    }
    return picture;
}

PictureSource::PictureSource(QObject* parent) : QObject(parent) {
    connect(&m_job, &BackgroundJob::runningChanged, this, &PictureSource::busyChanged);
    connect(&m_job, &BackgroundJob::failed, this, &PictureSource::trouble);
}

void PictureSource::update() {
    if (request.colours.analysis) {
        start(LayoutEffort::quick());
    }
}

void PictureSource::clear() {
    releaseInBackground(std::make_shared<Picture>(std::exchange(m_picture, {})));
    emit built();
    m_job.cancel();
}

void PictureSource::start(LayoutEffort effort) {
    m_job.start([this, effort, asked = request, previous = m_picture, cache = m_cache](const Job& job) {
        Layouter layouter(*cache, effort, job);
        Picture picture = buildPicture(asked, previous, layouter, job);
        return [this, picture = std::move(picture), hasFailed = layouter.hasGraphvizFailed()] {
            request.open = picture.scene->options().open;
            request.revealed.clear();
            releaseInBackground(std::make_shared<Picture>(std::exchange(m_picture, picture)));
            if (!picture.scene->isSettled() || (request.showsShapes && !picture.shapes)) {
                start(LayoutEffort::thorough());
            }
            emit built();
            if (hasFailed && !std::exchange(m_hasReportedGraphviz, true)) {
                emit trouble(tr("Graphviz did not answer, so the layout is plainer."));
            }
        };
    });
}

} // namespace jitscope
