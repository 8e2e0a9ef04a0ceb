#pragma once

#include "ui/canvas/drawing/overlay.h"
#include "ui/canvas/scene/edge_search.h"
#include "ui/canvas/view/backdrop.h"

#include <QWidget>

#include <optional>

namespace jitscope {

/// What the left button does. Points are in the scene, and the canvas has one during every call but cancel().
class CanvasTool {
public:
    CanvasTool() = default;
    CanvasTool(const CanvasTool&) = delete;
    CanvasTool& operator=(const CanvasTool&) = delete;
    virtual ~CanvasTool() = default;

    virtual void press(QPointF point, Qt::KeyboardModifiers modifiers) = 0;
    virtual void drag(QPointF point) = 0;
    virtual void release() = 0;
    /// Escape was pressed, or the tool or the outline changed, before the release.
    virtual void cancel() = 0;
};

/// The drawing surface: it shows a picture through a camera, and turns input into moves of the camera, calls of its
/// tool, and requests.
class Canvas : public QWidget {
    Q_OBJECT

public:
    explicit Canvas(QWidget* parent = nullptr);

    /// A picture of another outline clears the overlay.
    void setPicture(Picture picture, std::optional<Camera> camera = {});
    [[nodiscard]] const Picture& picture() const { return m_picture; }
    /// Null while there is nothing to show.
    [[nodiscard]] const Scene* scene() const { return m_picture.scene.get(); }
    /// What is on screen, which may be a moment behind.
    [[nodiscard]] const Picture& paintedPicture() const { return m_backdrop.picture(); }
    [[nodiscard]] bool isSharp() const { return m_backdrop.isSharp(); }
    /// Shown in place of an empty graph.
    void setPlaceholder(const QString& text);

    void setCamera(const Camera& camera);
    [[nodiscard]] Camera camera() const;
    /// As setCamera(), but for the user: kept within sensible limits, and announced.
    void steer(Camera camera);
    void zoomBy(double factor, std::optional<QPointF> fixed = {});

    [[nodiscard]] const Overlay& overlay() const { return m_overlay; }
    /// For changes, which the next repaint shows.
    Overlay& changeOverlay();

    /// Without one, a click picks and a drag pans.
    void setTool(CanvasTool* tool);
    [[nodiscard]] bool isInStroke() const { return m_gesture == Gesture::Tool; }
    /// The op, the closed group, or the open group's header at a point of the scene; may be invalid.
    [[nodiscard]] ItemId itemAt(QPointF point) const;
    /// Announces a choice of items, as if they had been clicked.
    void pick(const std::vector<ItemId>& items, Qt::KeyboardModifiers modifiers = {});

signals:
    /// With Shift or Ctrl, the items join or leave the selection.
    void picked(const std::vector<jitscope::ItemId>& items, Qt::KeyboardModifiers modifiers);
    void tuckedNodePicked(jitscope::ShownId shown);
    void toggleRequested(jitscope::ItemId group);
    /// The button of an open Repeat was clicked.
    void foldRequested(jitscope::ItemId repeat);
    /// The point is where, in the scene.
    void edgesPicked(const std::vector<jitscope::ShownEdge>& edges, QPointF point);
    void farEndRequested();
    void menuRequested(const QPoint& globalPosition);
    /// Escape was pressed with no stroke under way.
    void escaped();
    /// The tool was released or cancelled.
    void strokeEnded();
    void cameraChanged();
    void steered();
    void resized();
    /// paintedPicture() or isSharp() may have changed.
    void frameArrived();

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void keyReleaseEvent(QKeyEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;

private:
    enum class Gesture : std::uint8_t { None, Click, Pan, Tool };

    void refresh();
    void cancelGesture();
    void updateCursor();
    void hover(ItemId item);
    void hoverEdges(std::optional<QPointF> point);
    void click(QPointF point, Qt::KeyboardModifiers modifiers);
    void moveBy(QPointF direction, Qt::KeyboardModifiers modifiers);
    [[nodiscard]] ItemId toggleAt(QPointF point) const;
    [[nodiscard]] ItemId folderAt(QPointF point) const;
    [[nodiscard]] WireHit wireNear(QPointF point) const;
    [[nodiscard]] ShownId tuckedNodeAt(QPointF point) const;

    Picture m_picture;
    Camera m_camera;
    Backdrop m_backdrop;
    Overlay m_overlay;
    WireHit m_hoveredWire;
    QString m_placeholder;
    CanvasTool* m_tool = nullptr;
    Gesture m_gesture = Gesture::None;
    Qt::MouseButton m_button = Qt::NoButton;
    QPointF m_lastPosition;
    bool m_isSpaceDown = false;
    bool m_lastPressToggled = false;
};

} // namespace jitscope
