#pragma once

#include "ui/canvas/outline/focus.h"
#include "ui/canvas/scene/camera.h"
#include "ui/canvas/view/picture_source.h"
#include "ui/canvas/view/saved_view.h"

#include <array>
#include <optional>

namespace jitscope {

class Canvas;

/// Where the user is: the view mode, the open groups and the camera, with their history. It asks the source for
/// pictures, and aims the camera when they arrive. Items are those of the canvas's scene.
class Navigator : public QObject {
    Q_OBJECT

public:
    Navigator(PictureSource& source, Canvas& canvas, QObject* parent = nullptr);

    /// Forgets everything, for another graph.
    void reset();
    /// The camera for a scene that is about to replace the canvas's.
    [[nodiscard]] Camera cameraFor(const Scene& scene);

    [[nodiscard]] Bookmarks bookmarks() const;
    /// Goes there, and forgets the history.
    void restore(ViewMode mode, const Bookmarks& bookmarks);

    void setViewMode(ViewMode mode);
    /// A Repeat opens to show one block.
    void setOpen(std::span<const ItemId> groups, bool isOpen);
    /// Shows all the blocks of a Repeat or, if it does that, one.
    void foldOrUnfold(ItemId repeat);
    void openOneMoreLevel();
    void openAll();
    void closeAll();
    void showFirstView();

    /// Shows it in place of the graph.
    void enter(Focus focus);
    /// Returns to the view from which the focus was entered, as it was.
    void leaveFocus();
    [[nodiscard]] bool isInFocus() const { return m_source.request.focus != nullptr; }

    /// Painted nodes. It leaves a focus.
    void reveal(std::span<const WrittenId> nodes);
    /// Zooms to these items, or to everything for the root.
    void fit(std::span<const ItemId> items);

    void goBack() { travel(m_back, m_forward); }
    void goForward() { travel(m_forward, m_back); }
    [[nodiscard]] bool canGoBack() const { return !m_back.empty(); }
    [[nodiscard]] bool canGoForward() const { return !m_forward.empty(); }

signals:
    void historyChanged();
    void viewModeChanged(jitscope::ViewMode mode);

private:
    /// Finds the camera for a scene, given the present one. It holds for every later layout and size of the canvas,
    /// until the user steers.
    using Aim = std::function<Camera(const Scene&, const Camera&)>;

    struct Place {
        ViewMode mode = ViewMode::Written;
        std::shared_ptr<const OpenGroups> open;
        Aim aim;
        /// Where the aim led, for a bookmark.
        Viewpoint viewpoint;
        std::shared_ptr<const Focus> focus;
    };

    [[nodiscard]] Place here() const;
    /// Null while the canvas shows nothing, or still another mode or focus.
    [[nodiscard]] const Scene* scene() const;
    void remember();
    void go(Place place);
    void reopen(OpenGroups open, Aim aim);
    void travel(std::vector<Place>& from, std::vector<Place>& to);

    PictureSource& m_source;
    Canvas& m_canvas;
    Aim m_aim;
    bool m_isAimNew = false;
    /// Of the place last gone to, until its picture arrives.
    Viewpoint m_awaited;
    /// Where the user last was in each mode, outside a focus.
    std::array<std::optional<Place>, 3> m_lastPlaces;
    std::vector<Place> m_back;
    std::vector<Place> m_forward;
};

} // namespace jitscope
