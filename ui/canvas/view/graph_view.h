#pragma once

#include "engine/cluster/clustering.h"
#include "engine/graph/basics/ids.h"
#include "ui/canvas/outline/view_options.h"

#include <QColor>
#include <QJsonObject>
#include <QList>
#include <QWidget>

#include <functional>
#include <memory>
#include <span>
#include <vector>

class QAction;

namespace jitscope {

struct Analysis;
struct Focus;
class Canvas;

/// The graph picture with its breadcrumbs, legend and minimap. It never edits; the tools do.
///
/// Every id here is one of the prediction's painted graph, whichever graph is on screen. Layout runs in the
/// background, so the picture follows a call a little later and announces itself through pictureReady().
class GraphView : public QWidget {
    Q_OBJECT

public:
    /// For menus and tool bars. Each has its text, shortcut and state. The view owns them.
    struct Actions {
        /// Exclusive and checkable, in the order of the enums.
        QList<QAction*> viewModes;
        QList<QAction*> colourModes;
        /// Zoom in, zoom out, actual size, fit all, fit selection.
        QList<QAction*> zoom;
        /// Open, close, open one more level, open all, close all, first view, unfold blocks.
        QList<QAction*> groups;
        /// Back, forward, and the two ways out of a focus.
        QList<QAction*> history;
        /// Upstream, downstream, next input, next output, far end, focus, clear marks.
        QList<QAction*> tracing;
        /// Checkable: legend, minimap, shapes on edges, control edges, every node as a box.
        QList<QAction*> toggles;
    };

    using Seconds = std::shared_ptr<const IdVector<WrittenId, double>>;

    explicit GraphView(QWidget* parent = nullptr);
    ~GraphView() override;

    /// Null empties the view. While the written graph stays the same, so do the open groups, the camera and, in the
    /// written view, every node's place.
    void setAnalysis(std::shared_ptr<const Analysis> analysis);
    /// What ColourMode::Moved compares with; null for nothing. Pinning one switches to that mode.
    void setBaseline(std::shared_ptr<const Analysis> baseline);
    /// What one of the timeModes shows, by the ids of the written graph; null for nothing. A view that was in that mode
    /// leaves it then, and returns with the next times unless another mode was chosen. The times of
    /// ColourMode::MeasuredTime also take the place of work as the weight of nodes, in every mode.
    void setSeconds(ColourMode mode, Seconds seconds);
    [[nodiscard]] Seconds seconds(ColourMode mode) const;

    /// The view mode, the colour mode, the toggles, and each view's open groups and camera. Groups go by hashes of
    /// their names, so what a changed model still has is found again.
    [[nodiscard]] QJsonObject savedView() const;
    /// Right after a model's first setAnalysis(), this makes the first picture the saved one. Other JSON is ignored.
    void restoreView(const QJsonObject& json);

    void setViewMode(ViewMode mode);
    [[nodiscard]] ViewMode viewMode() const;
    void setColourMode(ColourMode mode);
    [[nodiscard]] ColourMode colourMode() const;
    /// The strong colour of a cluster of the analysis last given. It is known as soon as setAnalysis() returns.
    [[nodiscard]] QColor clusterColour(ClusterId cluster) const;

    /// Does not emit selectionChanged(), and does not move the camera.
    void setSelection(std::vector<WrittenId> nodes);
    [[nodiscard]] const std::vector<WrittenId>& selection() const;
    /// What an edit of the selection is for. A box that was picked in the one block on show stands for all its twins.
    [[nodiscard]] std::vector<WrittenId> selectionInAllBlocks() const;
    /// The same with a list for each block, unless the selection reaches outside the repeat.
    [[nodiscard]] std::vector<std::vector<WrittenId>> selectionByBlock() const;
    /// Marks these nodes and dims the rest: search results, the matches of a predicate. Empty clears the marks.
    void setHighlight(std::vector<WrittenId> nodes);
    /// Highlights all that the selection depends on, or all that depends on it.
    void trace(TraceDirection direction);
    /// Opens the groups on the way to the nodes and brings them into view. For many nodes it only moves the camera.
    void reveal(std::span<const WrittenId> nodes);
    void reveal(WrittenId node);
    /// Reveals a path and draws it on top; a cycle is closed from its last node to its first. Empty clears it.
    void showPath(std::vector<WrittenId> path, bool isCycle = false);
    /// Shows only these nodes, with the path drawn on top, until the user leaves or another node is revealed.
    void focusOn(const Focus& focus, bool pathIsCycle = false);
    [[nodiscard]] bool isInFocus() const;
    [[nodiscard]] bool hasInFocus(WrittenId node) const;

    /// A task for a worker, since a big graph takes seconds. The format follows the extension: .svg, .png, .pdf or
    /// .dot. Both this and the task throw a Usage or File error.
    [[nodiscard]] std::function<void()> pictureExporter(const QString& path, PictureExtent extent) const;
    /// True when the newest analysis is laid out and nothing is under way, so that grab() gives the final picture.
    [[nodiscard]] bool isPictureReady() const;

    [[nodiscard]] const Actions& menuActions() const;
    /// The drawing surface, which has the keyboard focus and takes the tools.
    [[nodiscard]] Canvas& canvas() const;

signals:
    /// The user changed it. A group stands for all the nodes in it.
    void selectionChanged(const std::vector<jitscope::WrittenId>& nodes);
    /// The item under the pointer is selected by then.
    void contextMenuRequested(const QPoint& globalPosition);
    /// isPictureReady() became true.
    void pictureReady();
    void secondsChanged();
    /// A line of plain text for the status bar.
    void message(const QString& text);

protected:
    void mousePressEvent(QMouseEvent* event) override;

private:
    class Parts;
    std::unique_ptr<Parts> m_parts;
};

} // namespace jitscope
