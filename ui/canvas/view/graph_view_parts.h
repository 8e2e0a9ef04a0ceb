#pragma once

#include "ui/canvas/view/canvas.h"
#include "ui/canvas/view/edge_walker.h"
#include "ui/canvas/view/graph_view.h"
#include "ui/canvas/view/navigator.h"

#include <map>
#include <optional>
#include <vector>

namespace jitscope {

class Breadcrumbs;
class Legend;
class Minimap;

/// Joins the source, the navigator and the widgets, and keeps what is marked in painted ids, which outlast outlines.
class GraphView::Parts : public QObject {
public:
    explicit Parts(GraphView& owner);

    [[nodiscard]] const Outline* outline() const { return canvas->scene() ? &canvas->scene()->outline() : nullptr; }
    [[nodiscard]] const std::vector<ItemId>& selectedItems() const { return canvas->overlay().selected; }

    void showSelection();
    void showPath();
    void showHighlight();
    void updateActions();
    /// Puts the states of the checkable actions into the request and the widgets.
    void readToggles();

    GraphView& view;
    const Actions actions;
    Breadcrumbs* const crumbs;
    Canvas* const canvas;
    Minimap* const minimap;
    Legend* const legend;
    PictureSource source;
    Navigator navigator;
    EdgeWalker walker;

    std::vector<WrittenId> selection;
    /// Whether that was chosen on the canvas, where a box can stand for its twins too.
    bool isPicked = false;
    std::vector<WrittenId> highlight;
    std::vector<WrittenId> path;
    bool pathIsCycle = false;
    std::map<ColourMode, Seconds> seconds;
    /// The mode that was left because its times went.
    std::optional<ColourMode> lapsedMode;

private:
    void connectPictures();
    void connectInput();
    void connectActions();
    void showPicture();
    /// Waits for the event loop, by when the minimap and the camera have followed.
    void noteReadiness();
    void updateTrail();
    /// For screen readers: the selected box or, without one, the whole picture.
    void updateDescription();

    // What the user asks for; see graph_view_commands.cpp.
    void pick(const std::vector<ItemId>& items, Qt::KeyboardModifiers modifiers);
    void select(const std::vector<ItemId>& items, std::vector<WrittenId> nodes);
    void openSelection();
    void closeSelection();
    /// The innermost Repeat at the selection or, with nothing selected, the first on show; may be invalid.
    [[nodiscard]] ItemId repeatInHand() const;
    void focusOnSelection();
    void showFocusInPlace();
    void highlightCategory(CategoryId category);
    void clearMarks();
    void escape();

    bool m_isPictureWaiting = false;
    bool m_wasReady = false;
};

} // namespace jitscope
