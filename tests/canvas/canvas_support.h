#pragma once

#include "engine/analysis/analysis.h"
#include "ui/canvas/view/canvas.h"
#include "ui/canvas/view/graph_view.h"
#include "ui/document/document.h"
#include "ui/tools/tool_box.h"

#include <QTemporaryDir>

namespace jitscope::test {

/// A model of float nodes separated by ";", each "name = Op(input, ^control)".
std::shared_ptr<const Model> sketchModel(const QString& sketch);
/// "x = Placeholder()", then `count` scopes "NAME_i" in a row, each of a Neg and a Tanh.
QString layerChain(const QString& name, int count);
std::shared_ptr<const Model> exampleModel(const char* name);

/// Clusters the graph as it is stored, however small its clusters.
Project plainProject(bool clustersAutomatically = true);

/// "x a[b c]": the labels of the items in a group, with the children of each inner group in brackets.
QString describeTree(const Outline& outline, ItemId group = Outline::root);

/// A document, a view and its tools on screen, driven as a user would.
class Easel {
public:
    Easel(const std::shared_ptr<const Model>& model, const Project& project);

    /// Waits until the newest edit is analysed and drawn.
    void settle();
    [[nodiscard]] Canvas& canvas() const { return view.canvas(); }
    [[nodiscard]] const Scene& scene() const { return *canvas().scene(); }
    [[nodiscard]] WrittenId node(const char* name) const;
    /// The box on show with that label, or of the node with that name.
    [[nodiscard]] const Box& box(const char* name) const;
    /// On screen: the middle of a box, or of the header of an open one.
    [[nodiscard]] QPoint at(const char* name) const;
    /// Sorted and joined by spaces.
    [[nodiscard]] QString names(const std::vector<WrittenId>& nodes) const;
    /// Those that the analysis has as to be compiled, or as never to be.
    [[nodiscard]] QString painted(bool compile = true) const;

    void click(QPoint position, Qt::KeyboardModifiers modifiers = {});
    void drag(const QList<QPoint>& positions, Qt::MouseButton button = Qt::LeftButton);
    void key(Qt::Key key, Qt::KeyboardModifiers modifiers = {});
    void trigger(const char* action);

    Document document;
    GraphView view;
    ToolBox tools{view, document};
};

} // namespace jitscope::test
