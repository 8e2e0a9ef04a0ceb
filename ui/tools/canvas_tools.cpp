#include "ui/tools/canvas_tools.h"

#include "engine/analysis/analysis.h"
#include "ui/canvas/outline/selection.h"
#include "ui/document/background_job.h"
#include "ui/document/document.h"

namespace jitscope {
namespace {

/// In pixels.
constexpr double brushRadius = 2;

} // namespace

void EditingTool::touch(const std::vector<ItemId>& items) {
    Overlay& overlay = m_canvas.changeOverlay();
    if (m_touched.empty()) {
        overlay.stroke.clear();
        overlay.strokeColour = previewColour(m_document, m_edit);
    }
    for (const ItemId item : items) {
        if (m_touched.insert(item).second) {
            overlay.stroke.push_back(item);
        }
    }
}

void EditingTool::release() {
    const std::vector<ItemId> items(m_touched.begin(), m_touched.end());
    m_touched.clear();
    const Outline& outline = m_canvas.scene()->outline();
    editNodes(m_document, m_edit, withWholeGroups(outline, editedNodesOf(outline, items)));
    if (m_document.isAnalysisCurrent() && !m_document.editJob().isRunning()) {
        cancel();
    }
}

void EditingTool::cancel() {
    m_touched.clear();
    m_canvas.changeOverlay().stroke.clear();
}

void BrushTool::touchInAllBlocks(const std::vector<ItemId>& items) {
    touch(items);
    for (const ItemId item : items) {
        touchUnseen(canvas().scene()->twinsOf(item));
    }
}

void BrushTool::press(QPointF point, Qt::KeyboardModifiers /*modifiers*/) {
    m_last = point;
    if (const ItemId item = canvas().itemAt(point)) {
        touchInAllBlocks({item});
    }
}

void BrushTool::drag(QPointF point) {
    if (point != m_last) {
        touchInAllBlocks(
            canvas().scene()->itemsAlong({std::exchange(m_last, point), point}, brushRadius / canvas().camera().zoom));
    }
}

void FillTool::press(QPointF point, Qt::KeyboardModifiers /*modifiers*/) {
    const ItemId clicked = canvas().itemAt(point);
    if (!clicked) {
        return;
    }
    const Outline& outline = canvas().scene()->outline();
    const ShownGraph& shown = outline.shown();
    const IdVector<WrittenId, Paint>& paints =
        canvas().picture().colouring->source().analysis->prediction->painting.paints;
    const auto paintOf = [&](ShownId node) {
        const WrittenId painted = shown.paintedOf(node);
        return paints.contains(painted) ? std::pair(paints[painted].scope, paints[painted].compile)
                                        : std::pair(ScopeId(), std::optional<bool>());
    };
    const std::span<const ShownId> starts = outline.nodesOf(clicked);
    const auto firstOp = std::ranges::find_if(starts, [&](ShownId node) { return outline.isCounted(node); });
    const auto paint = paintOf(firstOp != starts.end() ? *firstOp : starts.front());

    std::vector<ItemId> filled;
    IdVector<ShownId, bool> isSeen(shown.graph().size());
    // A call stands for all that is in it, so the fill passes through its bodies and never takes the call itself.
    const auto visit = [&](ShownId node) {
        if (!isSeen[node] && !outline.isTucked(node) && !outline[outline.itemOf(node)].isGroup() &&
            paintOf(node) == paint) {
            filled.push_back(outline.itemOf(node));
        }
        isSeen[node] = true;
    };
    std::ranges::for_each(starts, visit);
    for (std::size_t i = 0; i < filled.size(); ++i) {
        const ShownId node = outline[filled[i]].node;
        for (const std::span<const ShownEdge> edges : {outline.edges().from(node), outline.edges().to(node)}) {
            for (const ShownEdge& edge : edges) {
                if (edge.kind != EdgeKind::Control) {
                    visit(edge.to == node ? edge.from.node : edge.to);
                }
            }
        }
    }
    touch(filled);
}

void RectangleTool::press(QPointF point, Qt::KeyboardModifiers modifiers) {
    m_corner = point;
    m_modifiers = modifiers;
}

void RectangleTool::drag(QPointF point) { m_canvas.changeOverlay().band = QRectF(m_corner, point).normalized(); }

void RectangleTool::release() {
    // An empty rectangle would touch nothing, and a click should pick what is under it.
    const QRectF band = m_canvas.overlay().band.adjusted(-0.1, -0.1, 0.1, 0.1);
    cancel();
    m_canvas.pick(m_canvas.scene()->itemsIn(band), m_modifiers);
}

void RectangleTool::cancel() { m_canvas.changeOverlay().band = {}; }

} // namespace jitscope
