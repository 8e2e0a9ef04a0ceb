#include "ui/canvas/view/graph_view_parts.h"

#include "engine/analysis/analysis.h"
#include "ui/canvas/view/breadcrumbs.h"
#include "ui/canvas/view/legend.h"
#include "ui/canvas/view/minimap.h"
#include "ui/canvas/view/tool_tip.h"
#include "ui/canvas/view/view_actions.h"

#include <QAction>
#include <QBoxLayout>
#include <QTimer>

#include <algorithm>

namespace jitscope {

GraphView::Parts::Parts(GraphView& owner)
    : view(owner), actions(makeViewActions(owner)),
      crumbs(new Breadcrumbs(actions.history[viewAction::Back], actions.history[viewAction::Forward],
                             {actions.history[viewAction::LeaveFocus], actions.history[viewAction::ShowInPlace]},
                             &owner)),
      canvas(new Canvas(&owner)), minimap(new Minimap(*canvas)), legend(new Legend(&owner)), navigator(source, *canvas),
      walker(*canvas) {
    auto* column = new QVBoxLayout(&view);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(crumbs);
    column->addWidget(canvas, 1);
    column->addWidget(legend);
    view.setFocusProxy(canvas);
    source.request.showsBlocksOnce = true;
    connectPictures();
    connectInput();
    connectActions();
    updateActions();
}

void GraphView::Parts::showSelection() {
    walker.letGo();
    if (outline() != nullptr) {
        canvas->changeOverlay().selected = itemsOfPainted(*outline(), selection);
    }
    updateDescription();
    updateTrail();
    updateActions();
}

void GraphView::Parts::showPath() {
    Overlay& overlay = canvas->changeOverlay();
    overlay.path.clear();
    overlay.pathIsCycle = pathIsCycle;
    for (const WrittenId node : path) {
        if (const ItemId item = outline() != nullptr ? outline()->itemOfPainted(node) : ItemId()) {
            overlay.path.push_back(item);
        }
    }
    updateActions();
}

void GraphView::Parts::showHighlight() {
    Picture picture = canvas->picture();
    picture.marks = outline() != nullptr && !highlight.empty() ? marksOf(*outline(), highlight) : nullptr;
    canvas->setPicture(std::move(picture));
    updateActions();
}

void GraphView::Parts::updateActions() {
    const bool hasGraph = outline() != nullptr;
    const bool hasSelection = !selectedItems().empty();
    const bool isInFocus = navigator.isInFocus();
    for (QAction* action : actions.zoom) {
        action->setEnabled(hasGraph);
    }
    for (QAction* action : actions.groups) {
        action->setEnabled(hasGraph && !isInFocus);
    }
    for (QAction* action : {actions.zoom[viewAction::FitSelection], actions.tracing[viewAction::Upstream],
                            actions.tracing[viewAction::Downstream], actions.tracing[viewAction::NextInput],
                            actions.tracing[viewAction::NextOutput]}) {
        action->setEnabled(hasSelection);
    }
    const auto isGroup = [&](ItemId id) { return (*outline())[canvas->scene()->boxShowing(id).item].isGroup(); };
    actions.groups[viewAction::Open]->setEnabled(!isInFocus && std::ranges::any_of(selectedItems(), isGroup));
    actions.groups[viewAction::Close]->setEnabled(!isInFocus && hasSelection);
    actions.groups[viewAction::Unfold]->setEnabled(!isInFocus && repeatInHand());
    actions.tracing[viewAction::FarEnd]->setEnabled(walker.isFollowing());
    const Item* selected = selectedItems().size() == 1 ? &(*outline())[selectedItems().front()] : nullptr;
    actions.tracing[viewAction::EnterFocus]->setEnabled(selected != nullptr && !selected->isGroup() &&
                                                        outline()->shown().paintedOf(selected->node));
    actions.history[viewAction::LeaveFocus]->setEnabled(isInFocus);
    actions.history[viewAction::ShowInPlace]->setEnabled(isInFocus);
    actions.tracing[viewAction::ClearMarks]->setEnabled(!highlight.empty() || !path.empty());
    actions.history[viewAction::Back]->setEnabled(navigator.canGoBack());
    actions.history[viewAction::Forward]->setEnabled(navigator.canGoForward());
    actions.colourModes[int(ColourMode::Moved)]->setEnabled(source.request.colours.baseline != nullptr);
    for (const ColourMode mode : timeModes) {
        actions.colourModes[int(mode)]->setEnabled(seconds[mode] != nullptr);
    }
}

void GraphView::Parts::connectPictures() {
    connect(&source, &PictureSource::built, this, &Parts::showPicture);
    connect(canvas, &Canvas::strokeEnded, this, [this] {
        if (m_isPictureWaiting) {
            showPicture();
        }
    });
    connect(&source, &PictureSource::trouble, &view, &GraphView::message);
    connect(&source, &PictureSource::busyChanged, this, &Parts::noteReadiness);
    connect(canvas, &Canvas::frameArrived, this, &Parts::noteReadiness);
    connect(minimap, &Minimap::frameArrived, this, &Parts::noteReadiness);
    connect(canvas, &Canvas::cameraChanged, this, &Parts::updateTrail);
    connect(&navigator, &Navigator::historyChanged, this, &Parts::updateActions);
    connect(&navigator, &Navigator::viewModeChanged, this,
            [this](ViewMode mode) { actions.viewModes[int(mode)]->setChecked(true); });
}

void GraphView::Parts::connectInput() {
    connect(canvas, &Canvas::picked, this, &Parts::pick);
    connect(canvas, &Canvas::tuckedNodePicked, this, [this](ShownId shown) {
        const WrittenId painted = outline()->shown().paintedOf(shown);
        select({outline()->itemOf(shown)}, painted ? std::vector{painted} : std::vector<WrittenId>());
    });
    connect(canvas, &Canvas::toggleRequested, this,
            [this](ItemId group) { navigator.setOpen({&group, 1}, !canvas->scene()->boxShowing(group).isOpen()); });
    connect(canvas, &Canvas::menuRequested, &view, &GraphView::contextMenuRequested);
    connect(canvas, &Canvas::foldRequested, &navigator, &Navigator::foldOrUnfold);
    connect(canvas, &Canvas::escaped, this, &Parts::escape);
    connect(&walker, &EdgeWalker::changed, this, [this](const QString& description) {
        if (description.isEmpty()) {
            updateDescription();
        } else {
            canvas->setAccessibleDescription(description);
            emit view.message(description);
        }
        updateActions();
    });
    connect(crumbs, &Breadcrumbs::chosen, this, [this](ItemId group) { navigator.fit({&group, 1}); });
    connect(legend, &Legend::entryClicked, this, &Parts::highlightCategory);
}

void GraphView::Parts::connectActions() {
    const auto on = [this](QAction* action, const std::function<void()>& handler) {
        connect(action,
                action->isCheckable() && action->actionGroup() == nullptr ? &QAction::toggled : &QAction::triggered,
                this, handler);
    };
    for (int i = 0; i < actions.viewModes.size(); ++i) {
        on(actions.viewModes[i], [this, i] { view.setViewMode(ViewMode(i)); });
    }
    for (int i = 0; i < actions.colourModes.size(); ++i) {
        on(actions.colourModes[i], [this, i] { view.setColourMode(ColourMode(i)); });
    }
    on(actions.zoom[viewAction::ZoomIn], [this] { canvas->zoomBy(1.4); });
    on(actions.zoom[viewAction::ZoomOut], [this] { canvas->zoomBy(1 / 1.4); });
    on(actions.zoom[viewAction::ActualSize], [this] { canvas->zoomBy(1 / canvas->camera().zoom); });
    on(actions.zoom[viewAction::FitAll], [this] { navigator.fit({&Outline::root, 1}); });
    on(actions.zoom[viewAction::FitSelection], [this] { navigator.fit(selectedItems()); });
    on(actions.groups[viewAction::Open], [this] { openSelection(); });
    on(actions.groups[viewAction::Close], [this] { closeSelection(); });
    on(actions.groups[viewAction::OpenLevel], [this] { navigator.openOneMoreLevel(); });
    on(actions.groups[viewAction::OpenAll], [this] { navigator.openAll(); });
    on(actions.groups[viewAction::CloseAll], [this] { navigator.closeAll(); });
    on(actions.groups[viewAction::FirstView], [this] { navigator.showFirstView(); });
    on(actions.groups[viewAction::Unfold], [this] { navigator.foldOrUnfold(repeatInHand()); });
    on(actions.history[viewAction::LeaveFocus], [this] {
        navigator.leaveFocus();
        view.showPath({});
    });
    on(actions.history[viewAction::ShowInPlace], [this] { showFocusInPlace(); });
    on(actions.history[viewAction::Back], [this] { navigator.goBack(); });
    on(actions.history[viewAction::Forward], [this] { navigator.goForward(); });
    on(actions.tracing[viewAction::Upstream], [this] { view.trace(TraceDirection::Upstream); });
    on(actions.tracing[viewAction::Downstream], [this] { view.trace(TraceDirection::Downstream); });
    on(actions.tracing[viewAction::NextInput], [this] { walker.followNext(TraceDirection::Upstream); });
    on(actions.tracing[viewAction::NextOutput], [this] { walker.followNext(TraceDirection::Downstream); });
    on(actions.tracing[viewAction::FarEnd], [this] { walker.goToFarEnd(); });
    on(actions.tracing[viewAction::EnterFocus], [this] { focusOnSelection(); });
    on(actions.tracing[viewAction::ClearMarks], [this] { clearMarks(); });
    for (QAction* toggle : actions.toggles) {
        on(toggle, [this] {
            readToggles();
            source.update();
        });
    }
}

void GraphView::Parts::readToggles() {
    const auto isOn = [&](viewAction::Toggles toggle) { return actions.toggles[toggle]->isChecked(); };
    legend->setVisible(isOn(viewAction::ShowLegend));
    minimap->setWanted(isOn(viewAction::ShowMinimap));
    source.request.showsShapes = isOn(viewAction::ShowShapes);
    source.request.showsControlEdges = isOn(viewAction::ShowControlEdges);
    source.request.tucksConstants = !isOn(viewAction::ShowConstants);
}

void GraphView::Parts::showPicture() {
    Picture picture = source.picture();
    // Nothing moves under the brush.
    m_isPictureWaiting = canvas->isInStroke() && picture.scene && picture.scene != canvas->picture().scene;
    if (m_isPictureWaiting) {
        return;
    }
    const bool isNewOutline = !picture.scene || &picture.scene->outline() != outline();
    picture.marks = isNewOutline ? nullptr : canvas->picture().marks;
    if (isNewOutline && picture.scene && !highlight.empty()) {
        picture.marks = marksOf(picture.scene->outline(), highlight);
    }
    legend->setPicture(picture);
    const Camera camera = picture.scene ? navigator.cameraFor(*picture.scene) : canvas->camera();
    if (picture.scene) {
        canvas->setPlaceholder(source.request.colours.analysis->prediction->failure
                                   ? tr("TensorFlow would fail before it runs this graph; see Problems.")
                                   : tr("This graph has no nodes."));
    }
    canvas->setPicture(std::move(picture), camera);
    if (isNewOutline) {
        showPath();
        showSelection();
    } else if (!walker.isFollowing()) {
        updateDescription();
    }
    updateTrail();
    updateActions();
}

void GraphView::Parts::noteReadiness() {
    m_wasReady = m_wasReady && view.isPictureReady();
    QTimer::singleShot(0, this, [this] {
        if (const bool isReady = view.isPictureReady(); std::exchange(m_wasReady, isReady) != isReady && isReady) {
            emit view.pictureReady();
        }
    });
}

void GraphView::Parts::updateTrail() {
    const Scene* scene = canvas->scene();
    if (scene == nullptr) {
        crumbs->setTrail(nullptr, {});
        return;
    }
    const Box* box = selectedItems().size() == 1 ? &scene->boxShowing(selectedItems().front()) : nullptr;
    const QRectF visible = canvas->camera().visible();
    if (box == nullptr || !box->rect.intersects(visible)) {
        // The innermost open group that fills much of the view.
        box = &scene->boxAt(visible.center());
        while (box->item != Outline::root && (!box->isOpen() || (box->rect.width() < visible.width() / 2 &&
                                                                 box->rect.height() < visible.height() / 2))) {
            box = &scene->boxShowing((*outline())[box->item].parent);
        }
    }
    const Item& item = (*outline())[box->item];
    crumbs->setTrail(scene->sharedOutline(), item.isGroup() ? box->item : item.parent);
}

void GraphView::Parts::updateDescription() {
    if (outline() == nullptr) {
        canvas->setAccessibleDescription({});
    } else if (selectedItems().empty()) {
        canvas->setAccessibleDescription(
            tr("Nothing is selected. The arrow keys select a box, Return opens it, and I and O follow its edges."));
    } else {
        canvas->setAccessibleDescription(describeItem(canvas->picture(), selectedItems().back()));
    }
}

} // namespace jitscope
