#include "tests/canvas/canvas_support.h"

#include "tests/support/test.h"
#include "ui/document/qt_text.h"
#include "ui/window/view_link.h"

#include <QAction>

namespace jitscope::test {

std::shared_ptr<const Model> sketchModel(const QString& sketch) {
    QString text;
    for (const QString& statement : sketch.split(';', Qt::SkipEmptyParts)) {
        const QString call = statement.section(" = ", 1);
        const QString op = call.section('(', 0, 0);
        text += QString("node { name: '%1' op: '%2' ").arg(statement.section(" = ", 0, 0).trimmed(), op);
        const QStringList inputs = call.section('(', 1).section(')', 0, 0).split(", ", Qt::SkipEmptyParts);
        for (const QString& input : inputs) {
            text += QString("input: '%1' ").arg(input);
        }
        const bool hasDtype = QStringList{"Placeholder", "Const", "VarHandleOp", "ReadVariableOp"}.contains(op);
        text += op == "NoOp" ? QString()
                             : QString("attr { key: '%1' value { type: DT_FLOAT } } ").arg(hasDtype ? "dtype" : "T");
        if (op == "Const") {
            text += "attr { key: 'value' value { tensor { dtype: DT_FLOAT tensor_shape {} float_val: 2 } } } ";
        } else if (op == "Placeholder" || op == "VarHandleOp") {
            text += "attr { key: 'shape' value { shape { dim { size: 4 } dim { size: 8 } } } } ";
        } else if (op == "_Retval") {
            text += "attr { key: 'index' value { i: 0 } } ";
        } else if (op == "AddN" || op == "Merge") {
            text += QString("attr { key: 'N' value { i: %1 } } ").arg(inputs.size());
        }
        text += "}\n";
    }
    return parseModel(text.toStdString());
}

QString layerChain(const QString& name, int count) {
    QString sketch = "x = Placeholder();";
    QString last = "x";
    for (int i = 0; i < count; ++i) {
        const QString layer = name + '_' + QString::number(i);
        sketch += QString("%1/neg = Neg(%2); %1/tanh = Tanh(%1/neg);").arg(layer, last);
        last = layer + "/tanh";
    }
    return sketch;
}

std::shared_ptr<const Model> exampleModel(const char* name) {
    return readModel(sourcePath(std::string("resources/examples/") + name + ".pbtxt"));
}

Project plainProject(bool clustersAutomatically) {
    Project project;
    project.settings.passes = Passes::parse("mark");
    project.settings.xlaFlags =
        std::string(clustersAutomatically ? Settings::autoClusteringFlags : "") + " --tf_xla_min_cluster_size=1";
    return project;
}

QString describeTree(const Outline& outline, ItemId group) {
    QStringList parts;
    for (const ItemId id : outline[group].children) {
        parts << toQt(outline[id].label) + (outline[id].isGroup() ? '[' + describeTree(outline, id) + ']' : QString());
    }
    parts.sort();
    return parts.join(' ');
}

Easel::Easel(const std::shared_ptr<const Model>& model, const Project& project) {
    linkViewToDocument(view, document);
    view.resize(1000, 760);
    view.show();
    view.setFocus();
    QVERIFY(QTest::qWaitForWindowActive(&view));
    document.open(model, project);
    settle();
}

void Easel::settle() {
    const auto isSettled = [&] { return document.isOpen() && !document.isBusy() && view.isPictureReady(); };
    if (!QTest::qWaitFor(isSettled, 120'000)) {
        qFatal("The picture never became ready");
    }
    QCoreApplication::processEvents();
}

WrittenId Easel::node(const char* name) const { return document.analysis()->prediction->written->graph.find(name); }

const Box& Easel::box(const char* name) const {
    const Outline& outline = scene().outline();
    for (const Box& candidate : scene().boxes()) {
        const Item& item = outline[candidate.item];
        if (item.label == name || (item.node && outline.shown().graph()[item.node].name == name)) {
            return candidate;
        }
    }
    qFatal("No box is called %s in %s", name, qPrintable(describeTree(outline)));
}

QPoint Easel::at(const char* name) const {
    const Box& found = box(name);
    return canvas().camera().toScreen((found.isOpen() ? found.header() : found.rect).center()).toPoint();
}

QString Easel::names(const std::vector<WrittenId>& nodes) const {
    QStringList list;
    for (const WrittenId id : nodes) {
        list << toQt(document.analysis()->prediction->written->graph[id].name);
    }
    list.sort();
    return list.join(' ');
}

QString Easel::painted(bool compile) const {
    const IdVector<WrittenId, Paint>& paints = document.analysis()->prediction->painting.paints;
    std::vector<WrittenId> nodes = paints.ids().toVector();
    std::erase_if(nodes, [&](WrittenId id) { return paints[id].compile != compile; });
    return names(nodes);
}

void Easel::click(QPoint position, Qt::KeyboardModifiers modifiers) {
    QTest::mouseClick(&canvas(), Qt::LeftButton, modifiers, position);
    settle();
}

void Easel::drag(const QList<QPoint>& positions, Qt::MouseButton button) {
    QTest::mousePress(&canvas(), button, {}, positions.front());
    for (const QPoint position : positions.mid(1)) {
        QTest::mouseMove(&canvas(), position);
    }
    QTest::mouseRelease(&canvas(), button, {}, positions.back());
    settle();
}

void Easel::key(Qt::Key key, Qt::KeyboardModifiers modifiers) {
    QTest::keyClick(&canvas(), key, modifiers);
    settle();
}

void Easel::trigger(const char* action) {
    view.findChild<QAction*>(action)->trigger();
    settle();
}

} // namespace jitscope::test
