#include "ui/canvas/view/canvas.h"

#include "ui/canvas/drawing/box_painter.h"
#include "ui/canvas/drawing/primitives.h"
#include "ui/canvas/view/tool_tip.h"
#include "ui/document/qt_text.h"

#include <QApplication>
#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

namespace jitscope {
namespace {

constexpr double zoomPerNotch = 1.25;
constexpr double keyboardStep = 80;
/// How near the pointer has to come to an edge, in pixels.
constexpr double edgeReach = 6;

/// The sibling that lies most nearly in a direction; null if there is none.
const Box* neighbourOf(const Scene& scene, const Box& box, QPointF direction) {
    const Box* best = nullptr;
    double bestCost = 0;
    for (const Box& other : scene.childrenOf(scene.boxShowing(scene.outline()[box.item].parent))) {
        const QPointF offset = other.rect.center() - box.rect.center();
        const double ahead = QPointF::dotProduct(offset, direction);
        const double cost = ahead + 2 * (offset - ahead * direction).manhattanLength();
        if (ahead > 4 && (best == nullptr || cost < bestCost)) {
            best = &other;
            bestCost = cost;
        }
    }
    return best;
}

} // namespace

Canvas::Canvas(QWidget* parent) : QWidget(parent) {
    setAttribute(Qt::WA_OpaquePaintEvent);
    setFocusPolicy(Qt::StrongFocus);
    setMouseTracking(true);
    setMinimumSize(200, 140);
    setAccessibleName(tr("Graph"));
    connect(&m_backdrop, &Backdrop::repainted, this, [this] {
        update();
        emit frameArrived();
    });
}

void Canvas::setPicture(Picture picture, std::optional<Camera> camera) {
    if (!picture.scene || !scene() || &picture.scene->outline() != &scene()->outline()) {
        cancelGesture();
        m_overlay = {};
    }
    if (picture.scene != m_picture.scene) {
        hoverEdges({});
    }
    m_picture = std::move(picture);
    setCamera(camera.value_or(m_camera));
}

void Canvas::setPlaceholder(const QString& text) {
    m_placeholder = text;
    update();
}

Camera Canvas::camera() const { return {m_camera.centre, m_camera.zoom, size()}; }

void Canvas::setCamera(const Camera& camera) {
    m_camera = camera;
    refresh();
    emit cameraChanged();
    emit frameArrived();
}

void Canvas::steer(Camera camera) {
    if (!scene()) {
        return;
    }
    // Some of the graph always stays in sight.
    const QSizeF slack = camera.viewport * 0.4 / camera.zoom;
    const QRectF limit = scene()->bounds().adjusted(-slack.width(), -slack.height(), slack.width(), slack.height());
    camera.centre = {std::clamp(camera.centre.x(), limit.left(), limit.right()),
                     std::clamp(camera.centre.y(), limit.top(), limit.bottom())};
    emit steered();
    setCamera(camera);
}

void Canvas::zoomBy(double factor, std::optional<QPointF> fixed) {
    if (scene()) {
        const double farthest = std::min(camera().fitting(scene()->bounds()).zoom / 2, m_camera.zoom);
        steer(camera().zoomed(std::clamp(m_camera.zoom * factor, farthest, Camera::maxZoom),
                              fixed.value_or(QRectF(rect()).center())));
    }
}

void Canvas::refresh() {
    m_picture.theme = &Theme::of(palette());
    m_backdrop.setFrame({m_picture, camera()}, devicePixelRatioF());
    update();
}

Overlay& Canvas::changeOverlay() {
    update();
    return m_overlay;
}

void Canvas::setTool(CanvasTool* tool) {
    cancelGesture();
    m_tool = tool;
    updateCursor();
}

ItemId Canvas::itemAt(QPointF point) const {
    if (!scene()) {
        return {};
    }
    const Box& box = scene()->boxAt(point);
    const bool isInside = box.isOpen() && point.y() > box.header().bottom();
    return box.item == Outline::root || isInside ? ItemId() : box.item;
}

ItemId Canvas::toggleAt(QPointF point) const {
    const ItemId item = itemAt(point);
    const bool isOnToggle = item && scene()->outline()[item].isGroup() && detailAt(m_camera.zoom) == Detail::Full &&
                            scene()->boxShowing(item).toggle().contains(point);
    return isOnToggle ? item : ItemId();
}

ItemId Canvas::folderAt(QPointF point) const {
    const ItemId item = itemAt(point);
    const bool isOnButton = item && scene()->outline()[item].kind == ItemKind::Repeat &&
                            detailAt(m_camera.zoom) == Detail::Full && scene()->boxShowing(item).isOpen() &&
                            scene()->boxShowing(item).folder().contains(point);
    return isOnButton ? item : ItemId();
}

WireHit Canvas::wireNear(QPointF point) const {
    const bool canBeMeant = scene() && !itemAt(point) && detailAt(m_camera.zoom) != Detail::Blocks;
    return canBeMeant ? wireAt(*scene(), point, edgeReach / m_camera.zoom) : WireHit();
}

ShownId Canvas::tuckedNodeAt(QPointF point) const {
    const ItemId item = itemAt(point);
    if (!item || detailAt(m_camera.zoom) != Detail::Full) {
        return {};
    }
    const std::span<const ShownId> tucked = scene()->outline().tuckedInto(item);
    for (std::size_t i = 0; i < std::min(tucked.size(), maxDots); ++i) {
        if (QLineF(point, scene()->boxShowing(item).dot(i)).length() <= dotRadius + 1) {
            return tucked[i];
        }
    }
    return {};
}

void Canvas::pick(const std::vector<ItemId>& items, Qt::KeyboardModifiers modifiers) { emit picked(items, modifiers); }

void Canvas::click(QPointF point, Qt::KeyboardModifiers modifiers) {
    if (const ShownId tucked = tuckedNodeAt(point)) {
        emit tuckedNodePicked(tucked);
    } else if (const std::vector<ShownEdge> edges = edgesOn(*scene(), wireNear(point)); !edges.empty()) {
        emit edgesPicked(edges, point);
    } else {
        const ItemId item = itemAt(point);
        pick(item ? std::vector{item} : std::vector<ItemId>(), modifiers);
    }
}

void Canvas::hover(ItemId item) {
    if (item != m_overlay.hovered) {
        changeOverlay().hovered = item;
    }
}

void Canvas::hoverEdges(std::optional<QPointF> point) {
    const WireHit hit = point ? wireNear(*point) : WireHit();
    if (std::exchange(m_hoveredWire, hit) != hit) {
        changeOverlay().hoveredEdges = {hit.wire != nullptr ? edgesOn(*scene(), hit) : std::vector<ShownEdge>(), point};
    }
}

void Canvas::cancelGesture() {
    if (std::exchange(m_gesture, Gesture::None) == Gesture::Tool) {
        m_tool->cancel();
        emit strokeEnded();
    }
    updateCursor();
}

void Canvas::updateCursor() {
    setCursor(m_gesture == Gesture::Pan ? Qt::ClosedHandCursor
              : m_isSpaceDown           ? Qt::OpenHandCursor
              : m_tool != nullptr       ? Qt::CrossCursor
                                        : Qt::ArrowCursor);
}

bool Canvas::event(QEvent* event) {
    switch (event->type()) {
    case QEvent::ToolTip: {
        const auto* help = static_cast<QHelpEvent*>(event);
        const QPointF point = camera().toScene(help->pos());
        if (const ItemId item = itemAt(point); item && m_gesture == Gesture::None) {
            const ShownId tucked = tuckedNodeAt(point);
            const QString text = tucked ? describeNode(m_picture, tucked) : describeItem(m_picture, item);
            QToolTip::showText(help->globalPos(), plainToolTip(text), this,
                               QRect(help->pos() - QPoint(8, 8), QSize(16, 16)));
        }
        return true;
    }
    case QEvent::NativeGesture:
        if (const auto* pinch = static_cast<QNativeGestureEvent*>(event);
            pinch->gestureType() == Qt::ZoomNativeGesture) {
            zoomBy(1 + pinch->value(), pinch->position());
            return true;
        }
        break;
    case QEvent::ShortcutOverride:
        // Escape ends a stroke, or lets go of an edge, before it does anything else.
        if (static_cast<QKeyEvent*>(event)->key() == Qt::Key_Escape &&
            (m_gesture == Gesture::Tool || !m_overlay.followedEdges.edges.empty())) {
            event->accept();
            return true;
        }
        break;
    case QEvent::PaletteChange:
        setPicture(m_picture);
        break;
    case QEvent::Leave:
        hover({});
        hoverEdges({});
        break;
    case QEvent::FocusOut:
        m_isSpaceDown = false;
        updateCursor();
        break;
    default:
        break;
    }
    return QWidget::event(event);
}

void Canvas::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    // The window may have moved to a screen of another density.
    m_backdrop.setFrame({m_picture, camera()}, devicePixelRatioF());
    // A widget that is not shown gets no second chance, as when it is grabbed.
    m_backdrop.draw(painter, !isVisible());
    if (!scene() || !(*scene())[Scene::root].isOpen()) {
        painter.setPen(m_picture.theme->faintText);
        painter.drawText(rect().adjusted(20, 20, -20, -20), Qt::AlignCenter | Qt::TextWordWrap, m_placeholder);
    } else if (paintedPicture().scene == m_picture.scene) {
        paintOverlay(painter, {m_picture, camera()}, m_overlay);
    }
    if (hasFocus() && window()->testAttribute(Qt::WA_KeyboardFocusChange)) {
        drawFocusFrame(painter, rect(), *m_picture.theme);
    }
}

void Canvas::resizeEvent(QResizeEvent* /*event*/) {
    emit resized();
    setCamera(camera());
}

void Canvas::mousePressEvent(QMouseEvent* event) {
    const Qt::MouseButton button = event->button();
    if (!scene() || (button != Qt::LeftButton && button != Qt::MiddleButton)) {
        event->ignore();
        return;
    }
    if (m_gesture != Gesture::None && button != m_button) {
        return;
    }
    // The release of the last press may have gone to a dialog.
    cancelGesture();
    m_button = button;
    m_lastPosition = event->position();
    m_lastPressToggled = false;
    const QPointF point = camera().toScene(event->position());
    if (button == Qt::MiddleButton || m_isSpaceDown) {
        m_gesture = Gesture::Pan;
    } else if (const ItemId group = toggleAt(point)) {
        m_lastPressToggled = true;
        emit toggleRequested(group);
    } else if (const ItemId repeat = folderAt(point)) {
        m_lastPressToggled = true;
        emit foldRequested(repeat);
    } else if (m_tool != nullptr) {
        m_gesture = Gesture::Tool;
        m_tool->press(point, event->modifiers());
    } else {
        m_gesture = Gesture::Click;
    }
    updateCursor();
}

void Canvas::mouseMoveEvent(QMouseEvent* event) {
    const QPointF moved = event->position() - m_lastPosition;
    if (m_gesture == Gesture::Click && moved.manhattanLength() >= QApplication::startDragDistance()) {
        m_gesture = Gesture::Pan;
        updateCursor();
    }
    if (m_gesture == Gesture::Pan) {
        m_lastPosition = event->position();
        steer({m_camera.centre - moved / m_camera.zoom, m_camera.zoom, size()});
        return;
    }
    const QPointF point = camera().toScene(event->position());
    if (m_gesture == Gesture::Tool) {
        m_tool->drag(point);
    }
    hover(itemAt(point));
    hoverEdges(m_gesture == Gesture::None ? std::optional(point) : std::nullopt);
}

void Canvas::mouseReleaseEvent(QMouseEvent* event) {
    if (event->button() != m_button) {
        event->ignore();
        return;
    }
    const Gesture gesture = std::exchange(m_gesture, Gesture::None);
    updateCursor();
    if (gesture == Gesture::Click && scene()) {
        click(camera().toScene(m_lastPosition), event->modifiers());
    } else if (gesture == Gesture::Tool) {
        m_tool->drag(camera().toScene(event->position()));
        m_tool->release();
        emit strokeEnded();
    }
}

void Canvas::mouseDoubleClickEvent(QMouseEvent* event) {
    if (m_lastPressToggled) {
        return;
    }
    const QPointF point = camera().toScene(event->position());
    const ItemId item = itemAt(point);
    const bool selects = event->button() == Qt::LeftButton && m_tool == nullptr;
    if (selects && item && scene()->outline()[item].isGroup()) {
        cancelGesture();
        emit toggleRequested(item);
    } else if (const WireHit hit = wireNear(point); selects && hit.wire != nullptr) {
        cancelGesture();
        hoverEdges({});
        emit edgesPicked(edgesOn(*scene(), hit), point);
        emit farEndRequested();
    } else {
        mousePressEvent(event);
    }
}

void Canvas::wheelEvent(QWheelEvent* event) {
    // A touchpad scrolls and a wheel zooms. Ctrl always zooms.
    const bool isTouchpad = event->deviceType() == QInputDevice::DeviceType::TouchPad && !event->pixelDelta().isNull();
    if (!(event->modifiers() & Qt::ControlModifier) && (isTouchpad || event->angleDelta().y() == 0)) {
        const QPointF delta = isTouchpad ? QPointF(event->pixelDelta()) : QPointF(event->angleDelta()) / 2;
        steer({m_camera.centre - delta / m_camera.zoom, m_camera.zoom, size()});
    } else {
        zoomBy(std::pow(zoomPerNotch, event->angleDelta().y() / 120.0), event->position());
    }
}

void Canvas::moveBy(QPointF direction, Qt::KeyboardModifiers modifiers) {
    if (!scene() || !(*scene())[Scene::root].isOpen()) {
        return;
    }
    if (modifiers & Qt::ControlModifier) {
        steer({m_camera.centre + direction * keyboardStep / m_camera.zoom, m_camera.zoom, size()});
        return;
    }
    const Box* next = &scene()->boxAt(m_camera.centre);
    if (!m_overlay.selected.empty()) {
        next = neighbourOf(*scene(), scene()->boxShowing(m_overlay.selected.back()), direction);
    } else if (next->isOpen()) {
        next = &*std::ranges::min_element(scene()->childrenOf(*next), {}, [&](const Box& box) {
            return (box.rect.center() - m_camera.centre).manhattanLength();
        });
    }
    if (next != nullptr) {
        pick({next->item}, modifiers & Qt::ShiftModifier);
        steer(camera().including(next->rect));
    }
}

void Canvas::keyPressEvent(QKeyEvent* event) {
    const int key = event->key();
    if (key == Qt::Key_Space) {
        m_isSpaceDown = true;
        updateCursor();
    } else if (key == Qt::Key_Escape) {
        m_gesture == Gesture::None ? emit escaped() : cancelGesture();
    } else if (key >= Qt::Key_Left && key <= Qt::Key_Down) {
        static constexpr std::array<QPointF, 4> directions{{{-1, 0}, {0, -1}, {1, 0}, {0, 1}}};
        moveBy(directions[std::size_t(key - Qt::Key_Left)], event->modifiers());
    } else {
        QWidget::keyPressEvent(event);
    }
}

void Canvas::keyReleaseEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_Space && !event->isAutoRepeat()) {
        m_isSpaceDown = false;
        updateCursor();
    } else {
        QWidget::keyReleaseEvent(event);
    }
}

void Canvas::contextMenuEvent(QContextMenuEvent* event) {
    cancelGesture();
    const ItemId item = event->reason() == QContextMenuEvent::Mouse ? itemAt(camera().toScene(event->pos())) : ItemId();
    if (item && std::ranges::count(m_overlay.selected, item) == 0) {
        pick({item});
    }
    emit menuRequested(event->globalPos());
}

} // namespace jitscope
