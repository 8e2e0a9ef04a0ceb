#include "ui/tools/tool_box.h"

#include "ui/canvas/outline/selection.h"
#include "ui/canvas/view/graph_view.h"
#include "ui/document/document.h"
#include "ui/tools/canvas_tools.h"

#include <QAction>
#include <QActionGroup>
#include <QPointer>

namespace jitscope {

class ToolBox::Parts : public QObject {
public:
    Parts(ToolBox& box, GraphView& view, Document& document)
        : QObject(&box), canvas(&view.canvas()), m_view(view), m_document(document),
          m_brush(*canvas, document, ToolEdit::Paint), m_eraser(*canvas, document, ToolEdit::Erase),
          m_never(*canvas, document, ToolEdit::Never), m_fill(*canvas, document), m_rectangle(*canvas) {
        addToolActions(box);
        addSelectionActions();
        connect(canvas, &Canvas::frameArrived, this, &Parts::dropPreviewOnceShown);
        connect(&document.editJob(), &BackgroundJob::runningChanged, this, &Parts::dropPreviewOnceShown);
        connect(&document, &Document::analysisFailed, this, &Parts::dropPreview);
        connect(&document, &Document::selectionChanged, this, &Parts::updateSelectionActions);
        connect(&view, &GraphView::selectionChanged, this, &Parts::updateSelectionActions);
        connect(&view, &GraphView::pictureReady, this, &Parts::updateSelectionActions);
        updateSelectionActions();
    }

    CanvasTool* toolOf(ToolKind wanted) {
        const std::array<CanvasTool*, 6> tools{nullptr, &m_brush, &m_eraser, &m_never, &m_fill, &m_rectangle};
        return tools[std::size_t(wanted)];
    }

    const QPointer<Canvas> canvas;
    QList<QAction*> toolActions;
    QList<QAction*> selectionActions;
    ToolKind kind = ToolKind::Select;

private:
    QAction* addAction(const char* name, const QString& text, const QKeySequence& key, const QString& tip) {
        auto* action = new QAction(text, this);
        action->setObjectName(QLatin1String(name));
        action->setShortcut(key);
        action->setStatusTip(tip);
        action->setToolTip(QStringLiteral("%1 (%2)").arg(action->iconText(), key.toString(QKeySequence::NativeText)));
        m_view.addAction(action);
        return action;
    }

    void addToolActions(ToolBox& box) {
        toolActions = {
            addAction("selectTool", tr("&Select"), Qt::Key_V, tr("Click to select, drag to pan, double-click to open")),
            addAction("brushTool", tr("&Brush"), Qt::Key_B, tr("Paint nodes and groups into the current scope")),
            addAction("eraseTool", tr("&Erase"), Qt::Key_E, tr("Take nodes and groups out of their scopes")),
            addAction("neverTool", tr("&Never"), Qt::Key_N, tr("Keep nodes and groups from ever being compiled")),
            addAction("fillTool", tr("&Fill"), Qt::Key_F, tr("Paint all that is connected, up to other paint")),
            addAction("rectangleTool", tr("&Rectangle"), Qt::Key_R, tr("Select all that a rectangle touches"))};
        auto* group = new QActionGroup(this);
        for (int i = 0; i < toolActions.size(); ++i) {
            toolActions[i]->setCheckable(true);
            group->addAction(toolActions[i]);
            connect(toolActions[i], &QAction::triggered, &box, [&box, i] { box.setTool(ToolKind(i)); });
        }
        toolActions.front()->setChecked(true);
    }

    /// In the order of ToolEdit.
    void addSelectionActions() {
        selectionActions = {addAction("paintSelection", tr("&Paint Selection"), Qt::SHIFT | Qt::Key_B,
                                      tr("Put the selected nodes into the current scope")),
                            addAction("eraseSelection", tr("Er&ase Selection"), Qt::SHIFT | Qt::Key_E,
                                      tr("Take the selected nodes out of their scopes")),
                            addAction("neverSelection", tr("Never &Compile Selection"), Qt::SHIFT | Qt::Key_N,
                                      tr("Keep the selected nodes from ever being compiled"))};
        for (int i = 0; i < selectionActions.size(); ++i) {
            connect(selectionActions[i], &QAction::triggered, this,
                    [this, i] { editNodes(m_document, ToolEdit(i), selectedNodes()); });
        }
    }

    void updateSelectionActions() {
        for (QAction* action : std::as_const(selectionActions)) {
            action->setEnabled(!selection().empty());
        }
    }

    [[nodiscard]] const std::vector<WrittenId>& selection() const {
        return m_document.selection().empty() ? m_view.selection() : m_document.selection();
    }

    /// The same nodes as a stroke over the selection would edit.
    [[nodiscard]] std::vector<WrittenId> selectedNodes() const {
        if (canvas->scene() == nullptr) {
            return selection();
        }
        const Outline& outline = canvas->scene()->outline();
        std::vector<WrittenId> nodes;
        std::vector<ItemId> ops;
        for (const WrittenId node : selection() == m_view.selection() ? m_view.selectionInAllBlocks() : selection()) {
            const ItemId item = outline.itemOfPainted(node);
            if (item && !outline[item].isGroup() && outline.shown().paintedOf(outline[item].node) == node) {
                ops.push_back(item);
            } else {
                nodes.push_back(node);
            }
        }
        std::ranges::copy(editedNodesOf(outline, ops), std::back_inserter(nodes));
        return withWholeGroups(outline, std::move(nodes));
    }

    void dropPreviewOnceShown() {
        const Colouring* colouring = canvas->paintedPicture().colouring.get();
        if (colouring != nullptr && colouring->source().analysis == m_document.analysis() &&
            m_document.isAnalysisCurrent() && !m_document.editJob().isRunning()) {
            dropPreview();
        }
    }

    void dropPreview() {
        const bool isInStroke = m_brush.isActive() || m_eraser.isActive() || m_never.isActive() || m_fill.isActive();
        if (!isInStroke && !canvas->overlay().stroke.empty()) {
            canvas->changeOverlay().stroke.clear();
        }
    }

    GraphView& m_view;
    Document& m_document;
    BrushTool m_brush;
    BrushTool m_eraser;
    BrushTool m_never;
    FillTool m_fill;
    RectangleTool m_rectangle;
};

ToolBox::ToolBox(GraphView& view, Document& document, QObject* parent)
    : QObject(parent), m_parts(std::make_unique<Parts>(*this, view, document)) {}

ToolBox::~ToolBox() {
    if (m_parts->canvas) {
        m_parts->canvas->setTool(nullptr);
    }
}

QList<QAction*> ToolBox::toolActions() const { return m_parts->toolActions; }

QList<QAction*> ToolBox::selectionActions() const { return m_parts->selectionActions; }

void ToolBox::setTool(ToolKind kind) {
    if (std::exchange(m_parts->kind, kind) != kind) {
        m_parts->canvas->setTool(m_parts->toolOf(kind));
        m_parts->toolActions[int(kind)]->setChecked(true);
    }
}

ToolKind ToolBox::tool() const { return m_parts->kind; }

} // namespace jitscope
