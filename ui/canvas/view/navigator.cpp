#include "ui/canvas/view/navigator.h"

#include "ui/canvas/scene/first_view.h"
#include "ui/canvas/view/canvas.h"

#include <limits>

namespace jitscope {
namespace {

constexpr std::size_t maxHistory = 100;
/// Revealing more nodes than this opens nothing.
constexpr std::size_t maxRevealedNodes = 64;
constexpr double readableZoom = 0.7;
constexpr double legibleZoom = 0.56;
/// From farther away, most titles no longer fit their boxes.
constexpr double titlesZoom = 0.33;

Camera fitAll(const Scene& scene, const Camera& camera) { return camera.fitting(scene.bounds()); }

/// Takes up empty space at one side while some of the graph is out of sight at the other.
Camera snug(const Scene& scene, Camera camera) {
    const QRectF bounds = scene.bounds();
    const QSizeF half = camera.viewport / camera.zoom / 2;
    const auto within = [](double centre, double low, double high) {
        return low > high ? (low + high) / 2 : std::clamp(centre, low, high);
    };
    camera.centre = {within(camera.centre.x(), bounds.left() + half.width(), bounds.right() - half.width()),
                     within(camera.centre.y(), bounds.top() + half.height(), bounds.bottom() - half.height())};
    return camera;
}

/// Everything, unless that leaves the boxes blank: then the start of the flow, near enough to read.
Camera firstSight(const Scene& scene, const Camera& camera) {
    const Camera all = fitAll(scene, camera);
    if (all.zoom >= titlesZoom) {
        return all;
    }
    const Box* first = &scene[Scene::root];
    while (first->isOpen()) {
        first = &*std::ranges::min_element(scene.childrenOf(*first), {},
                                           [](const Box& box) { return box.rect.left() + box.rect.top(); });
    }
    return snug(scene, {first->rect.center(), readableZoom, camera.viewport});
}

const Box* findBox(const Scene& scene, ItemKey key) {
    const auto found =
        std::ranges::find(scene.boxes(), key, [&](const Box& box) { return scene.outline()[box.item].key; });
    return found == scene.boxes().end() ? nullptr : &*found;
}

Viewpoint viewpointAt(const Scene& scene, const Box& box, const Camera& camera) {
    Viewpoint viewpoint{.zoom = camera.zoom};
    for (const Box* anchor = &box; anchor->item != Outline::root;
         anchor = &scene.boxShowing(scene.outline()[anchor->item].parent)) {
        viewpoint.anchors.emplace_back(scene.outline()[anchor->item].key, camera.centre - anchor->header().center());
    }
    return viewpoint;
}

/// By the box that is nearest to the middle of the view.
Viewpoint viewpointOf(const Scene& scene, const Camera& camera) {
    const Box* box = &scene.boxAt(camera.centre);
    while (box->isOpen()) {
        box = &*std::ranges::min_element(scene.childrenOf(*box), {}, [&](const Box& child) {
            return (child.rect.center() - camera.centre).manhattanLength();
        });
    }
    return viewpointAt(scene, *box, camera);
}

/// Keeps a box at its place on screen. Where it is gone, the nearest group around it stands in.
auto holding(Viewpoint viewpoint) {
    return [viewpoint = std::move(viewpoint)](const Scene& scene, const Camera& now) {
        for (const auto& [key, offset] : viewpoint.anchors) {
            if (const Box* anchor = findBox(scene, key)) {
                const Camera held{anchor->header().center() + offset, viewpoint.zoom, now.viewport};
                return held.visible().intersects(scene.bounds()) ? held : snug(scene, held);
            }
        }
        return viewpoint.anchors.empty() && viewpoint.zoom > 0 ? fitAll(scene, now) : firstSight(scene, now);
    };
}

/// After a group opened or closed: everything if that is readable, or else the group, moved as little as can be.
auto following(const Scene& before, const Box& group, const Camera& camera) {
    return [hold = holding(viewpointAt(before, group, camera)),
            key = before.outline()[group.item].key](const Scene& scene, const Camera& now) {
        const Camera held = hold(scene, now);
        const Camera all = fitAll(scene, now);
        const Box* box = findBox(scene, key);
        if (box == nullptr || all.zoom >= std::min(held.zoom, 0.8)) {
            return all;
        }
        const double fitting = now.fitting(box->rect.adjusted(-20, -20, 20, 20)).zoom;
        const double zoom = std::min(std::max(held.zoom, legibleZoom), std::max(fitting, legibleZoom));
        return snug(scene, held.zoomed(zoom, held.toScreen(box->header().center())).including(box->rect));
    };
}

auto centring(std::vector<WrittenId> nodes) {
    return [nodes = std::move(nodes)](const Scene& scene, const Camera& now) {
        QRectF area;
        for (const WrittenId node : nodes) {
            if (const ItemId item = scene.outline().itemOfPainted(node)) {
                area |= scene.boxShowing(item).rect;
            }
        }
        if (area.isNull()) {
            return now.visible().intersects(scene.bounds()) ? now : fitAll(scene, now);
        }
        return now.fitting(area.adjusted(-70, -30, 70, 30), now.zoom < readableZoom ? 1 : now.zoom);
    };
}

} // namespace

Navigator::Navigator(PictureSource& source, Canvas& canvas, QObject* parent)
    : QObject(parent), m_source(source), m_canvas(canvas) {
    connect(&canvas, &Canvas::steered, this, [this] { m_aim = m_isAimNew ? m_aim : nullptr; });
    connect(&canvas, &Canvas::resized, this, [this] {
        m_source.request.viewport = m_canvas.size();
        if (m_aim && !m_isAimNew && scene() != nullptr) {
            m_canvas.setCamera(m_aim(*scene(), m_canvas.camera()));
        }
    });
}

void Navigator::reset() {
    m_source.request.open = nullptr;
    m_source.request.revealed.clear();
    m_source.request.viewport = m_canvas.size();
    m_source.request.focus = nullptr;
    m_aim = firstSight;
    m_awaited = {};
    m_isAimNew = true;
    m_lastPlaces = {};
    m_back.clear();
    m_forward.clear();
    emit historyChanged();
}

const Scene* Navigator::scene() const {
    const Scene* shown = m_canvas.scene();
    const PictureRequest& request = m_source.request;
    const bool isCurrent = shown != nullptr && shown->outline().focus() == request.focus &&
                           (request.focus || shown->outline().shown().mode() == request.mode);
    return isCurrent ? shown : nullptr;
}

Camera Navigator::cameraFor(const Scene& scene) {
    const Camera camera = m_canvas.camera();
    if (!std::exchange(m_isAimNew, false) && &scene == m_canvas.scene()) {
        return camera;
    }
    return here().aim(scene, camera);
}

Navigator::Place Navigator::here() const {
    Place place{m_source.request.mode, m_source.request.open, m_aim, m_awaited, m_source.request.focus};
    if (scene() == nullptr) {
        place.aim = place.aim ? place.aim : fitAll;
        return place;
    }
    const Camera camera = m_canvas.camera();
    Viewpoint viewpoint = viewpointOf(*scene(), camera);
    place.aim = place.aim ? place.aim : Aim(holding(viewpoint));
    if (!m_isAimNew) {
        // A view of everything is one again in a window of another size.
        place.viewpoint = camera == fitAll(*scene(), camera) ? Viewpoint{.zoom = camera.zoom} : std::move(viewpoint);
    }
    return place;
}

Bookmarks Navigator::bookmarks() const {
    std::array<std::optional<Place>, 3> places = m_lastPlaces;
    if (!isInFocus()) {
        places[std::size_t(m_source.request.mode)] = here();
    }
    Bookmarks bookmarks;
    std::ranges::transform(places, bookmarks.begin(), [](const std::optional<Place>& place) {
        return place ? std::optional(Bookmark{place->open, place->viewpoint}) : std::nullopt;
    });
    return bookmarks;
}

void Navigator::restore(ViewMode mode, const Bookmarks& bookmarks) {
    std::array<std::optional<Place>, 3> places;
    for (std::size_t i = 0; i < places.size(); ++i) {
        if (const std::optional<Bookmark>& bookmark = bookmarks[i]) {
            places[i] = Place{ViewMode(i), bookmark->open, holding(bookmark->viewpoint), bookmark->viewpoint};
        }
    }
    go(places[std::size_t(mode)].value_or(Place{.mode = mode, .aim = firstSight}));
    m_lastPlaces = std::move(places);
    m_back.clear();
    m_forward.clear();
    emit historyChanged();
}

void Navigator::remember() {
    if (m_canvas.scene() == nullptr) {
        return;
    }
    if (m_back.size() == maxHistory) {
        m_back.erase(m_back.begin());
    }
    m_back.push_back(here());
    m_forward.clear();
    emit historyChanged();
}

void Navigator::go(Place place) {
    PictureRequest& request = m_source.request;
    if (!isInFocus()) {
        m_lastPlaces[std::size_t(request.mode)] = here();
    }
    const bool changesMode = std::exchange(request.mode, place.mode) != place.mode;
    request.open = std::move(place.open);
    request.focus = std::move(place.focus);
    request.revealed.clear();
    m_awaited = std::move(place.viewpoint);
    m_aim = std::move(place.aim);
    m_isAimNew = true;
    m_source.update();
    if (changesMode) {
        emit viewModeChanged(request.mode);
    }
    emit historyChanged();
}

void Navigator::travel(std::vector<Place>& from, std::vector<Place>& to) {
    if (!from.empty()) {
        to.push_back(here());
        Place place = std::move(from.back());
        from.pop_back();
        go(std::move(place));
    }
}

void Navigator::setViewMode(ViewMode mode) {
    if (mode != m_source.request.mode || isInFocus()) {
        remember();
        go(m_lastPlaces[std::size_t(mode)].value_or(Place{.mode = mode, .aim = firstSight}));
    }
}

void Navigator::enter(Focus focus) {
    // One step back leaves a run of findings.
    if (!isInFocus()) {
        remember();
    }
    go({.mode = m_source.request.mode,
        .open = std::make_shared<const OpenGroups>(),
        .aim = firstSight,
        .focus = std::make_shared<const Focus>(std::move(focus))});
}

void Navigator::leaveFocus() { setViewMode(m_source.request.mode); }

void Navigator::reopen(OpenGroups open, Aim aim) {
    if (!m_source.request.open || open != *m_source.request.open) {
        remember();
        go({m_source.request.mode, std::make_shared<const OpenGroups>(std::move(open)), std::move(aim)});
    }
}

void Navigator::setOpen(std::span<const ItemId> groups, bool isOpen) {
    if (scene() == nullptr || groups.empty()) {
        return;
    }
    const Outline& outline = scene()->outline();
    OpenGroups open = *(m_source.request.open ? m_source.request.open : scene()->options().open);
    for (const ItemId group : groups) {
        const ItemKey key = outline[group].key;
        if (isOpen) {
            open.insert(outline[group].kind == ItemKind::Repeat ? onceKeyOf(key) : key);
        } else {
            open.erase(key);
            open.erase(onceKeyOf(key));
        }
    }
    reopen(std::move(open), following(*scene(), scene()->boxShowing(groups.front()), m_canvas.camera()));
}

void Navigator::foldOrUnfold(ItemId repeat) {
    if (scene() == nullptr) {
        return;
    }
    OpenGroups open = *(m_source.request.open ? m_source.request.open : scene()->options().open);
    const ItemKey key = scene()->outline()[repeat].key;
    if (open.erase(key) > 0) {
        open.insert(onceKeyOf(key));
    } else {
        open.insert(key);
    }
    reopen(std::move(open), following(*scene(), scene()->boxShowing(repeat), m_canvas.camera()));
}

void Navigator::openOneMoreLevel() {
    if (scene() != nullptr) {
        OpenGroups open = *scene()->options().open;
        for (const Box& box : scene()->boxes()) {
            if (const Item& item = scene()->outline()[box.item]; item.isGroup() && item.parent) {
                open.insert(item.kind == ItemKind::Repeat ? onceKeyOf(item.key) : item.key);
            }
        }
        reopen(std::move(open), here().aim);
    }
}

void Navigator::openAll() {
    if (scene() != nullptr) {
        reopen(groupsToDepth(scene()->outline(), std::numeric_limits<std::uint32_t>::max()), fitAll);
    }
}

void Navigator::closeAll() { reopen({}, fitAll); }

void Navigator::showFirstView() {
    remember();
    go({.mode = m_source.request.mode, .aim = firstSight});
}

void Navigator::reveal(std::span<const WrittenId> nodes) {
    if (nodes.empty()) {
        return;
    }
    isInFocus() ? leaveFocus() : remember();
    m_aim = centring({nodes.begin(), nodes.end()});
    m_isAimNew = true;
    m_source.request.revealed.assign(nodes.begin(), nodes.size() <= maxRevealedNodes ? nodes.end() : nodes.begin());
    m_source.update();
}

void Navigator::fit(std::span<const ItemId> items) {
    if (scene() == nullptr || items.empty()) {
        return;
    }
    remember();
    QRectF area;
    for (const ItemId item : items) {
        area |= scene()->boxShowing(item).rect;
    }
    const bool isAll = items.front() == Outline::root;
    m_aim = isAll ? Aim(fitAll) : nullptr;
    m_canvas.setCamera(m_canvas.camera().fitting(isAll ? area : area.adjusted(-20, -20, 20, 20)));
}

} // namespace jitscope
