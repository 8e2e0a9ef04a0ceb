#pragma once

#include "ui/canvas/scene/camera.h"
#include "ui/canvas/view/picture_source.h"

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

    void setViewMode(ViewMode mode);
    void setOpen(std::span<const ItemId> groups, bool isOpen);
    void openOneMoreLevel();
    void openAll();
    void closeAll();
    void showFirstView();

    /// Painted nodes.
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
    };

    [[nodiscard]] Place here() const;
    /// Null while the canvas shows nothing, or still another mode.
    [[nodiscard]] const Scene* scene() const;
    void remember();
    void go(Place place);
    void reopen(OpenGroups open, Aim aim);
    void travel(std::vector<Place>& from, std::vector<Place>& to);

    PictureSource& m_source;
    Canvas& m_canvas;
    Aim m_aim;
    bool m_isAimNew = false;
    /// Where the user last was in each mode.
    std::array<std::optional<Place>, 3> m_lastPlaces;
    std::vector<Place> m_back;
    std::vector<Place> m_forward;
};

} // namespace jitscope
