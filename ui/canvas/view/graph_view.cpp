#include "ui/canvas/view/graph_view.h"

#include "engine/analysis/analysis.h"
#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"
#include "ui/canvas/colours/cluster_palette.h"
#include "ui/canvas/exports/picture_export.h"
#include "ui/canvas/outline/selection.h"
#include "ui/canvas/view/graph_view_parts.h"
#include "ui/canvas/view/minimap.h"
#include "ui/canvas/view/saved_view.h"
#include "ui/document/qt_text.h"

#include <QAction>
#include <QMouseEvent>
#include <QSignalBlocker>

#include <algorithm>

namespace jitscope {

GraphView::GraphView(QWidget* parent) : QWidget(parent), m_parts(std::make_unique<Parts>(*this)) {
    setAccessibleName(tr("Graph view"));
}

GraphView::~GraphView() = default;

void GraphView::setAnalysis(std::shared_ptr<const Analysis> analysis) {
    ColourSource& colours = m_parts->source.request.colours;
    if (analysis == colours.analysis) {
        return;
    }
    const ColourSource before = colours;
    colours.analysis = analysis;
    if (!analysis || !before.analysis || analysis->prediction != before.analysis->prediction) {
        colours.palette =
            analysis ? std::make_shared<ClusterPalette>(*analysis->prediction, before.palette.get()) : nullptr;
    }
    if (!analysis || !before.analysis || analysis->prediction->written != before.analysis->prediction->written) {
        m_parts->selection.clear();
        m_parts->highlight.clear();
        m_parts->path.clear();
        m_parts->canvas->setPlaceholder(analysis ? tr("Laying out…") : QString());
        m_parts->source.clear();
        m_parts->navigator.reset();
        std::ranges::for_each(timeModes, [this](ColourMode mode) { setSeconds(mode, nullptr); });
        m_parts->lapsedMode.reset();
    }
    m_parts->source.update();
    releaseInBackground(std::make_shared<ColourSource>(before));
}

void GraphView::setBaseline(std::shared_ptr<const Analysis> baseline) {
    std::shared_ptr<const Analysis>& current = m_parts->source.request.colours.baseline;
    if (baseline != current) {
        releaseInBackground(std::exchange(current, std::move(baseline)));
        if (current || colourMode() == ColourMode::Moved) {
            setColourMode(current ? ColourMode::Moved : ColourMode::Cluster);
            m_parts->source.update();
        }
        m_parts->updateActions();
    }
}

void GraphView::setSeconds(ColourMode mode, Seconds seconds) {
    Seconds& kept = m_parts->seconds[mode];
    if (seconds == kept) {
        return;
    }
    kept = std::move(seconds);
    if (mode == ColourMode::MeasuredTime) {
        m_parts->source.request.colours.measured = kept;
        m_parts->source.update();
    }
    if (!kept && colourMode() == mode) {
        setColourMode(ColourMode::Cluster);
        m_parts->lapsedMode = mode;
    } else if (kept && (colourMode() == mode || m_parts->lapsedMode == mode)) {
        setColourMode(mode);
    }
    m_parts->updateActions();
    emit secondsChanged();
}

GraphView::Seconds GraphView::seconds(ColourMode mode) const { return m_parts->seconds[mode]; }

QJsonObject GraphView::savedView() const {
    SavedView saved{.mode = viewMode(),
                    .colours = m_parts->lapsedMode.value_or(colourMode()),
                    .bookmarks = m_parts->navigator.bookmarks()};
    for (const QAction* toggle : m_parts->actions.toggles) {
        saved.toggles[toggle->objectName()] = toggle->isChecked();
    }
    return toJson(saved);
}

void GraphView::restoreView(const QJsonObject& json) {
    const std::optional<SavedView> saved = savedViewFrom(json);
    if (!saved) {
        return;
    }
    // All is set before one picture is asked for.
    for (QAction* toggle : m_parts->actions.toggles) {
        const QSignalBlocker quiet(toggle);
        toggle->setChecked(saved->toggles.value(toggle->objectName(), toggle->isChecked()));
    }
    m_parts->readToggles();
    ColourSource& colours = m_parts->source.request.colours;
    const bool lacksTimes = std::ranges::count(timeModes, saved->colours) > 0 && !seconds(saved->colours);
    const bool lacksBaseline = saved->colours == ColourMode::Moved && !colours.baseline;
    colours.mode = lacksTimes || lacksBaseline ? ColourMode::Cluster : saved->colours;
    colours.seconds = seconds(colours.mode);
    m_parts->lapsedMode = lacksTimes ? std::optional(saved->colours) : std::nullopt;
    m_parts->actions.colourModes[int(colours.mode)]->setChecked(true);
    m_parts->navigator.restore(saved->mode, saved->bookmarks);
}

void GraphView::setViewMode(ViewMode mode) { m_parts->navigator.setViewMode(mode); }

ViewMode GraphView::viewMode() const { return m_parts->source.request.mode; }

void GraphView::setColourMode(ColourMode mode) {
    ColourSource& colours = m_parts->source.request.colours;
    m_parts->lapsedMode.reset();
    if (colours.mode != mode || colours.seconds != seconds(mode)) {
        colours.mode = mode;
        colours.seconds = seconds(mode);
        m_parts->actions.colourModes[int(mode)]->setChecked(true);
        m_parts->source.update();
    }
}

ColourMode GraphView::colourMode() const { return m_parts->source.request.colours.mode; }

QColor GraphView::clusterColour(ClusterId cluster) const {
    const std::shared_ptr<const ClusterPalette>& colours = m_parts->source.request.colours.palette;
    return colours ? colours->colourOf(cluster) : QColor();
}

void GraphView::setSelection(std::vector<WrittenId> nodes) {
    if (nodes != m_parts->selection) {
        m_parts->selection = std::move(nodes);
        m_parts->isPicked = false;
        m_parts->showSelection();
    }
}

const std::vector<WrittenId>& GraphView::selection() const { return m_parts->selection; }

std::vector<WrittenId> GraphView::selectionInAllBlocks() const {
    std::vector<ItemId> items;
    for (const ItemId item : m_parts->selectedItems()) {
        std::ranges::copy(canvas().scene()->twinsOf(item), std::back_inserter(items));
    }
    const bool hasTwins = m_parts->isPicked && items.size() > m_parts->selectedItems().size();
    // The dot of a tucked node selects that node and lights its host.
    return hasTwins && paintedNodesOf(*m_parts->outline(), m_parts->selectedItems()) == selection()
               ? paintedNodesOf(*m_parts->outline(), items)
               : selection();
}

std::vector<std::vector<WrittenId>> GraphView::selectionByBlock() const {
    std::vector<std::vector<ItemId>> blocks;
    for (const ItemId item : m_parts->selectedItems()) {
        const std::vector<ItemId> twins = canvas().scene()->twinsOf(item);
        if (!blocks.empty() && blocks.size() != twins.size()) {
            return {selectionInAllBlocks()};
        }
        blocks.resize(twins.size());
        for (std::size_t i = 0; i < twins.size(); ++i) {
            blocks[i].push_back(twins[i]);
        }
    }
    if (selectionInAllBlocks() == selection()) {
        return {selection()};
    }
    std::vector<std::vector<WrittenId>> nodes;
    std::ranges::transform(blocks, std::back_inserter(nodes), [&](const std::vector<ItemId>& items) {
        return paintedNodesOf(*m_parts->outline(), items);
    });
    return nodes;
}

void GraphView::setHighlight(std::vector<WrittenId> nodes) {
    if (nodes != m_parts->highlight) {
        m_parts->highlight = std::move(nodes);
        m_parts->showHighlight();
    }
}

void GraphView::trace(TraceDirection direction) {
    const Outline* outline = m_parts->outline();
    if (outline == nullptr || m_parts->selectedItems().empty()) {
        return;
    }
    std::vector<ShownId> starts;
    for (const ItemId id : m_parts->selectedItems()) {
        const std::span<const ShownId> nodes = outline->nodesOf(id);
        std::ranges::copy_if(nodes, std::back_inserter(starts), [&](ShownId node) { return !outline->isTucked(node); });
    }
    const std::size_t own = starts.size();
    std::vector<ShownId> reached = outline->shown().reach(std::move(starts), direction);
    // A shared constant would light up a host that has no part in this.
    std::erase_if(reached, [&](ShownId node) { return outline->isTucked(node); });
    setHighlight(outline->shown().allPaintedOf(reached));
    emit message((direction == TraceDirection::Upstream ? tr("%1 upstream") : tr("%1 downstream"))
                     .arg(toQt(counted(reached.size() - std::min(own, reached.size()), "node"))));
}

void GraphView::reveal(std::span<const WrittenId> nodes) {
    const std::shared_ptr<const Analysis>& analysis = m_parts->source.request.colours.analysis;
    if (!analysis || nodes.empty()) {
        return;
    }
    // Only the written view has the nodes that TensorFlow drops.
    const IdVector<WrittenId, Fate>& fates = analysis->prediction->fates;
    if (std::ranges::none_of(nodes, [&](WrittenId id) { return fates.contains(id) && fates[id].node; })) {
        setViewMode(ViewMode::Written);
    }
    m_parts->navigator.reveal(nodes);
}

void GraphView::reveal(WrittenId node) { reveal(std::span(&node, node ? 1 : 0)); }

void GraphView::showPath(std::vector<WrittenId> path, bool isCycle) {
    m_parts->path = std::move(path);
    m_parts->pathIsCycle = isCycle;
    m_parts->showPath();
    reveal(m_parts->path);
}

void GraphView::focusOn(const Focus& focus, bool pathIsCycle) {
    if (m_parts->source.request.colours.analysis) {
        m_parts->path = focus.path;
        m_parts->pathIsCycle = pathIsCycle;
        m_parts->showPath();
        m_parts->navigator.enter(focus);
    }
}

bool GraphView::isInFocus() const { return m_parts->navigator.isInFocus(); }

bool GraphView::hasInFocus(WrittenId node) const {
    const Outline* outline = m_parts->outline();
    return isInFocus() && outline != nullptr && outline->focus() == m_parts->source.request.focus &&
           outline->itemOfPainted(node);
}

std::function<void()> GraphView::pictureExporter(const QString& path, PictureExtent extent) const {
    const Canvas& shown = canvas();
    if (shown.scene() == nullptr) {
        throw Error(Error::Kind::Usage, "there is no picture to export yet");
    }
    const Frame frame{shown.picture(), extent == PictureExtent::View ? shown.camera() : wholeOf(*shown.scene())};
    const Overlay overlay{.path = shown.overlay().path, .pathIsCycle = shown.overlay().pathIsCycle};
    return [frame, overlay, file = pathFromQt(path)] { exportFrame(frame, overlay, file); };
}

bool GraphView::isPictureReady() const {
    return canvas().scene() != nullptr && !m_parts->source.isBusy() && canvas().isSharp() &&
           m_parts->minimap->isSharp();
}

const GraphView::Actions& GraphView::menuActions() const { return m_parts->actions; }

Canvas& GraphView::canvas() const { return *m_parts->canvas; }

void GraphView::mousePressEvent(QMouseEvent* event) {
    if (event->button() == Qt::BackButton) {
        m_parts->navigator.goBack();
    } else if (event->button() == Qt::ForwardButton) {
        m_parts->navigator.goForward();
    }
}

} // namespace jitscope
