#include "tests/canvas/canvas_support.h"
#include "tests/support/test.h"
#include "ui/canvas/drawing/badges.h"
#include "ui/canvas/outline/focus.h"
#include "ui/canvas/scene/detour.h"
#include "ui/canvas/scene/labels.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QSignalSpy>

#include <algorithm>

namespace jitscope::test {
namespace {

/// Four blocks "block_i" in a row, each of the layers "a" and "b" with six ops.
QString blocks() {
    QString sketch = "x = Placeholder();";
    QString last = "x";
    for (int block = 0; block < 4; ++block) {
        for (const char* layer : {"a", "b"}) {
            for (const char* op : {"Neg", "Tanh", "Sin", "Cos", "Erf", "Exp"}) {
                const QString name = QString("block_%1/%2/%3").arg(block).arg(layer, op);
                sketch += QString("%1 = %2(%3);").arg(name, op, std::exchange(last, name));
            }
        }
    }
    return sketch + "out = Relu(" + last + ')';
}

QString shownNodes(const Easel& easel) {
    const Outline& outline = easel.scene().outline();
    std::vector<WrittenId> nodes;
    for (const Box& box : easel.scene().boxes()) {
        if (!outline[box.item].isGroup()) {
            nodes.push_back(outline.shown().paintedOf(outline[box.item].node));
        }
    }
    return easel.names(nodes);
}

} // namespace

/// What helps to read a large graph: weights, repeats, the focus, edges that can be followed, and a view that returns.
class ReadingTest : public QObject {
    Q_OBJECT

private slots:
    void groupsWeighByWorkOrByMeasuredTime() {
        Easel easel(sketchModel("k = Const(); x = Placeholder(); big/a = Neg(x); big/b = Tanh(big/a);"
                                "small/a = Neg(k); small/b = Tanh(small/a)"),
                    plainProject());
        const auto share = [&](const char* name) { return shareText(easel.canvas().picture(), easel.box(name).item); };
        QCOMPARE(share("big"), "97% of work");
        auto seconds = std::make_shared<IdVector<WrittenId, double>>(6);
        (*seconds)[easel.node("big/a")] = 1;
        (*seconds)[easel.node("small/b")] = 3;
        easel.view.setSeconds(ColourMode::MeasuredTime, seconds);
        easel.settle();
        QCOMPARE(share("big"), "25% of time");
    }

    void shapeArithmeticIsTuckedIntoItsUser() {
        Easel easel(sketchModel("x = Placeholder(); s = Shape(x); k = Const(); m = Mul(s, k); i = Identity(x);"
                                "r = Reshape(i, m); t = Tanh(r)"),
                    plainProject());
        QCOMPARE(shownNodes(easel), "r t x");
        easel.trigger("showConstants");
        QCOMPARE(shownNodes(easel), "i k m r s t x");
    }

    void repeatedBlocksShowOnceAndArePaintedTogether() {
        Easel easel(sketchModel(blocks()), plainProject(false));
        QVERIFY(easel.box("block ×4").showsOneBlock());
        QCOMPARE(shareText(easel.canvas().picture(), easel.box("b").item), "49% of work");
        easel.click(easel.at("a"));
        QCOMPARE(easel.view.selectionByBlock().size(), 4);
        QCOMPARE(easel.names(easel.view.selectionByBlock().back()).count("block_3/a/"), 6);
        easel.key(Qt::Key_B);
        easel.click(easel.at("b"));
        QVERIFY(easel.document.project().scopes.at(0).prefixes ==
                (std::vector<std::string>{"block_0/b/", "block_1/b/", "block_2/b/", "block_3/b/"}));
        QVERIFY(!badgesOf(easel.canvas().picture(), easel.box("b").item).differs);

        easel.key(Qt::Key_A);
        easel.key(Qt::Key_N);
        easel.click(easel.at("block_2"));
        QCOMPARE(easel.painted(false).count("block_2/"), 12);
        QCOMPARE(easel.painted(false).count("block_"), 12);
        easel.key(Qt::Key_A);
        QVERIFY(badgesOf(easel.canvas().picture(), easel.box("b").item).differs);
    }

    void looseOpsBeforeTheLayersAreOneBox() {
        QString sketch = blocks().replace("block_", "model/block_").replace("Neg(x)", "Neg(model/g)");
        QString last = "x";
        for (const char* op : {"a", "b", "c", "d", "e", "f", "g"}) {
            sketch += QString("; model/%1 = Sin(%2)").arg(op, std::exchange(last, QString("model/") + op));
        }
        const QString tree = describeTree(Easel(sketchModel(sketch), plainProject()).scene().outline());
        QVERIFY2(tree.startsWith("model[before block[a b c d e f g] block ×4["), qPrintable(tree));
    }

    void unlikeBlocksAreNotFolded() {
        Easel easel(sketchModel(blocks().replace("block_1/b/Erf = Erf", "block_1/b/Erf = Abs")), plainProject());
        const QString tree = describeTree(easel.scene().outline());
        QVERIFY2(tree.startsWith("block ×2[block_2[") && tree.contains("] block_0[") && tree.contains("] block_1["),
                 qPrintable(tree));
    }

    void aFocusShowsOnlyThePathAndEscapeReturns() {
        Easel easel(sketchModel(blocks()), plainProject());
        const Camera camera = easel.canvas().camera();
        const QString before = shownNodes(easel);
        easel.document.reveal({.node = easel.node("block_2/a/Tanh"), .related = {easel.node("block_1/b/Exp")}});
        easel.settle();
        QCOMPARE(shownNodes(easel), "block_1/b/Exp block_2/a/Neg block_2/a/Tanh");
        QCOMPARE(easel.scene()[Scene::root].wires.size(), 2);
        easel.key(Qt::Key_N);
        easel.click(easel.at("block_2/a/Neg"));
        QCOMPARE(easel.painted(false), "block_2/a/Neg");
        QVERIFY(easel.view.isInFocus());
        easel.key(Qt::Key_Escape);
        QCOMPARE(shownNodes(easel), before);
        QVERIFY(QLineF(easel.canvas().camera().centre, camera.centre).length() < 1);
    }

    void anEdgeIsFollowedAcrossGroups() {
        Easel easel(sketchModel(layerChain("g", 2)), plainProject());
        const Box& from = easel.box("g_0/tanh");
        const Box& to = easel.box("g_1/neg");
        const Route route = routeEndToEnd(easel.scene(), from, to, true);
        QCOMPARE(route.front().y(), from.rect.bottom());
        QCOMPARE(route.back().y(), to.rect.top());

        const QPoint middle = easel.canvas().camera().toScreen(pointAlong(route, 0.5)).toPoint();
        QTest::mouseMove(easel.view.windowHandle(), easel.canvas().mapTo(&easel.view, middle));
        QCOMPARE(describeEdges(easel.scene().outline(), easel.canvas().overlay().hoveredEdges.edges,
                               easel.canvas().picture().tensors.get()),
                 QStringList{"float32 [4,8] · g_0/tanh → g_1/neg"});

        const QSignalSpy messages(&easel.view, &GraphView::message);
        easel.click(easel.at("g_1/neg"));
        easel.key(Qt::Key_I);
        QVERIFY(messages.last().at(0).toString().startsWith("Input 1 of 1: float32 [4,8]"));
        easel.key(Qt::Key_G);
        QCOMPARE(easel.names(easel.view.selection()), "g_0/tanh");
    }

    void aSavedViewOutlastsAChangeOfTheModel() {
        Easel first(sketchModel(layerChain("g", 3)), plainProject());
        first.trigger("closeAll");
        first.click(first.at("g_1"));
        first.key(Qt::Key_Return);
        first.key(Qt::Key_2);
        Easel second(sketchModel(layerChain("g", 4)), plainProject());
        second.view.restoreView(first.view.savedView());
        second.settle();
        QCOMPARE(shownNodes(second), "g_1/neg g_1/tanh x");
        QCOMPARE(second.view.colourMode(), ColourMode::Fate);
    }

    void aDamagedSavedViewStillGivesAPicture() {
        Easel easel(sketchModel(layerChain("g", 3)), plainProject());
        const QString before = shownNodes(easel);
        for (const char* place : {R"({"open": ["12"], "zoom": 1, "anchors": [["12", 1e300, 0], 7]})",
                                  R"({"open": [1], "zoom": -1})", R"({"open": "x"})", "[]"}) {
            const QString text = R"({"graph_view": 1, "view": 9, "colour": "moved", "places": {"written": %1}})";
            easel.view.restoreView(QJsonDocument::fromJson(text.arg(place).toUtf8()).object());
            easel.settle();
            QCOMPARE(shownNodes(easel), before);
            QVERIFY(easel.canvas().camera().visible().intersects(easel.scene().bounds()));
        }
    }
};

JITSCOPE_TEST(ReadingTest);

} // namespace jitscope::test

#include "reading_test.moc"
