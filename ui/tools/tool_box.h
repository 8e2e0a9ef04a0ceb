#pragma once

#include <QList>
#include <QObject>

#include <cstdint>
#include <memory>

class QAction;

namespace jitscope {

class Document;
class GraphView;

enum class ToolKind : std::uint8_t { Select, Brush, Erase, Never, Fill, Rectangle };

/// The tools of a view. They show a stroke at once and, when it ends, make it one undo step of the document.
/// The brush and the fill paint the document's current scope. The view and the document must outlive this.
class ToolBox : public QObject {
    Q_OBJECT

public:
    ToolBox(GraphView& view, Document& document, QObject* parent = nullptr);
    ~ToolBox() override;

    /// Exclusive and checkable, in the order of ToolKind, with the shortcuts V, B, E, N, F and R. They have no icons.
    [[nodiscard]] QList<QAction*> toolActions() const;
    /// Paint, erase or never compile the selection: the way to edit from the keyboard.
    [[nodiscard]] QList<QAction*> selectionActions() const;

    void setTool(ToolKind kind);
    [[nodiscard]] ToolKind tool() const;

private:
    class Parts;
    std::unique_ptr<Parts> m_parts;
};

} // namespace jitscope
