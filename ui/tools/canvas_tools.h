#pragma once

#include "ui/canvas/view/canvas.h"
#include "ui/tools/node_edits.h"

#include <set>

namespace jitscope {

/// Gathers items between a press and a release, shows them at once, and then makes them one edit.
class EditingTool : public CanvasTool {
public:
    EditingTool(Canvas& canvas, Document& document, ToolEdit edit)
        : m_canvas(canvas), m_document(document), m_edit(edit) {}

    void release() override;
    void cancel() override;
    [[nodiscard]] bool isActive() const { return !m_touched.empty(); }

protected:
    void touch(const std::vector<ItemId>& items);
    /// For items without a box of their own, which the stroke does not show.
    void touchUnseen(const std::vector<ItemId>& items) { m_touched.insert(items.begin(), items.end()); }
    [[nodiscard]] const Canvas& canvas() const { return m_canvas; }

private:
    Canvas& m_canvas;
    Document& m_document;
    ToolEdit m_edit;
    std::set<ItemId> m_touched;
};

/// Takes the ops and closed groups that the pointer passes over, or a whole open group from its header. Where
/// one block stands for several, it takes the same in each.
class BrushTool : public EditingTool {
public:
    using EditingTool::EditingTool;

    void press(QPointF point, Qt::KeyboardModifiers modifiers) override;
    void drag(QPointF point) override;

private:
    void touchInAllBlocks(const std::vector<ItemId>& items);

    QPointF m_last;
};

/// Takes every op that data edges join to the clicked box and that is painted as it is. Other paint is its border.
class FillTool : public EditingTool {
public:
    FillTool(Canvas& canvas, Document& document) : EditingTool(canvas, document, ToolEdit::Paint) {}

    void press(QPointF point, Qt::KeyboardModifiers modifiers) override;
    void drag(QPointF /*point*/) override {}
};

/// Selects the ops and closed groups that a dragged rectangle touches.
class RectangleTool : public CanvasTool {
public:
    explicit RectangleTool(Canvas& canvas) : m_canvas(canvas) {}

    void press(QPointF point, Qt::KeyboardModifiers modifiers) override;
    void drag(QPointF point) override;
    void release() override;
    void cancel() override;

private:
    Canvas& m_canvas;
    QPointF m_corner;
    Qt::KeyboardModifiers m_modifiers;
};

} // namespace jitscope
