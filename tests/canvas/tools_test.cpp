#include "tests/canvas/canvas_support.h"
#include "tests/support/test.h"

#include <QUndoStack>

namespace jitscope::test {
namespace {

/// A straight line on screen, from x down to d.
std::shared_ptr<const Model> line() {
    return sketchModel("x = Placeholder(); a = Neg(x); k = Const(); b = Mul(a, k); c = Tanh(b); d = Relu(c)");
}

/// Undoes and redoes the last edit, and gives what was painted in between.
QString paintedWhenUndone(Easel& easel, bool compile = true) {
    const QString before = easel.painted(compile);
    easel.document.undoStack().undo();
    easel.settle();
    const QString undone = easel.painted(compile);
    easel.document.undoStack().redo();
    easel.settle();
    return easel.painted(compile) == before ? undone : "redo gave " + easel.painted(compile);
}

} // namespace

class ToolsTest : public QObject {
    Q_OBJECT

private slots:
    void keysChooseTools() {
        Easel easel(line(), plainProject(false));
        int kind = 0;
        for (const Qt::Key key : {Qt::Key_V, Qt::Key_B, Qt::Key_E, Qt::Key_N, Qt::Key_F, Qt::Key_R}) {
            easel.key(key);
            QCOMPARE(easel.tools.tool(), ToolKind(kind++));
        }
    }

    void strokeIsOneStepWithoutGaps() {
        Easel easel(line(), plainProject(false));
        const Scene* scene = &easel.scene();
        const Camera camera = easel.canvas().camera();
        easel.key(Qt::Key_B);
        easel.drag({easel.at("a"), easel.at("c")});
        QCOMPARE(easel.painted(), "a b c k");
        QCOMPARE(easel.document.analysis()->summary.clusters, 1);
        QCOMPARE(easel.document.undoStack().count(), 1);
        QCOMPARE(paintedWhenUndone(easel), "");
        QVERIFY2(&easel.scene() == scene && easel.canvas().camera() == camera, "Painting moved something");
    }

    void strokeShowsAtOnceAndEscapeDropsIt() {
        Easel easel(line(), plainProject(false));
        const auto looks = [&] {
            return easel.canvas().grab(QRect(easel.at("a") - QPoint(20, 10), QSize(8, 8))).toImage();
        };
        const QImage before = looks();
        easel.key(Qt::Key_B);
        QTest::mousePress(&easel.canvas(), Qt::LeftButton, {}, easel.at("a"));
        QVERIFY(looks() != before);
        easel.key(Qt::Key_Escape);
        QTest::mouseRelease(&easel.canvas(), Qt::LeftButton, {}, easel.at("a"));
        QCOMPARE(looks(), before);
        QCOMPARE(easel.document.undoStack().count(), 0);
    }

    void previewGivesWayToTheNewColours() {
        Easel easel(line(), plainProject(false));
        easel.key(Qt::Key_B);
        for (int i = 0; i < 2; ++i) {
            easel.drag({easel.at("a"), easel.at("b")});
            QVERIFY(easel.canvas().overlay().stroke.empty());
        }
        const Colouring& colouring = *easel.canvas().paintedPicture().colouring;
        QVERIFY(colouring[colouring[easel.box("a").item].main].isCluster);
        QVERIFY(colouring[easel.box("a").item].scope != 0);
        QCOMPARE(easel.document.undoStack().count(), 1);
    }

    void eraserTakesPaintAway() {
        Easel easel(line(), plainProject(false));
        easel.key(Qt::Key_B);
        easel.drag({easel.at("a"), easel.at("d")});
        easel.key(Qt::Key_E);
        easel.drag({easel.at("b"), easel.at("c")});
        QCOMPARE(easel.painted(), "a d");
        QCOMPARE(paintedWhenUndone(easel), "a b c d k");
    }

    void neverSplitsACluster() {
        Easel easel(line(), plainProject());
        easel.key(Qt::Key_N);
        easel.click(easel.at("c"));
        QCOMPARE(easel.painted(false), "c");
        QCOMPARE(easel.document.analysis()->summary.clusters, 2);
        QVERIFY((*easel.canvas().picture().colouring)[easel.box("c").item].isNeverCompiled);
        QCOMPARE(paintedWhenUndone(easel, false), "");
    }

    void fillStopsAtOtherPaint() {
        Easel easel(line(), plainProject(false));
        easel.key(Qt::Key_N);
        easel.click(easel.at("a"));
        easel.key(Qt::Key_F);
        easel.click(easel.at("d"));
        QCOMPARE(easel.painted(), "b c d k");
        QCOMPARE(easel.painted(false), "a");
        QCOMPARE(paintedWhenUndone(easel), "");
    }

    void groupsArePaintedWhole_data() {
        QTest::addColumn<QByteArray>("action");
        QTest::newRow("closed") << QByteArray("closeAll");
        QTest::newRow("open, by the header") << QByteArray("openAll");
    }
    void groupsArePaintedWhole() {
        QFETCH(QByteArray, action);
        Easel easel(sketchModel(layerChain("g", 2)), plainProject(false));
        easel.trigger(action.constData());
        easel.key(Qt::Key_B);
        easel.click(easel.at("g_1"));
        QCOMPARE(easel.painted(), "g_1/neg g_1/tanh");
    }

    void bigStrokeIsOneStepToo() {
        Easel easel(sketchModel(layerChain("g", 1200)), plainProject(false));
        easel.trigger("closeAll");
        easel.key(Qt::Key_B);
        easel.click(easel.at("g ×1200"));
        QCOMPARE(easel.document.analysis()->summary.compiledOps, 2400);
        QVERIFY(easel.canvas().overlay().stroke.empty());
        QCOMPARE(paintedWhenUndone(easel), "");
    }

    void paintingTheRunningGraphEditsTheWrittenOne() {
        Easel easel(line(), plainProject(false));
        easel.key(Qt::Key_2, Qt::ControlModifier);
        easel.key(Qt::Key_B);
        easel.click(easel.at("b"));
        QCOMPARE(easel.view.viewMode(), ViewMode::Running);
        QCOMPARE(easel.painted(), "b k");
    }

    void nothingMovesDuringAStroke() {
        Easel easel(line(), plainProject(false));
        easel.key(Qt::Key_2, Qt::ControlModifier);
        easel.key(Qt::Key_B);
        // The first stroke's picture, which is of another graph, arrives in the middle of the second.
        QTest::mouseClick(&easel.canvas(), Qt::LeftButton, {}, easel.at("a"));
        QTest::mousePress(&easel.canvas(), Qt::LeftButton, {}, easel.at("d"));
        easel.settle();
        QTest::mouseRelease(&easel.canvas(), Qt::LeftButton, {}, easel.at("d"));
        easel.settle();
        QCOMPARE(easel.painted(), "a d");
    }

    void clicksSelect() {
        Easel easel(line(), plainProject(false));
        easel.click(easel.at("b"));
        QCOMPARE(easel.names(easel.document.selection()), "b");
        easel.click(easel.at("d"), Qt::ShiftModifier);
        QCOMPARE(easel.names(easel.document.selection()), "b d");
        easel.click(easel.at("b"), Qt::ControlModifier);
        QCOMPARE(easel.names(easel.document.selection()), "d");
        easel.click(easel.canvas().camera().toScreen(easel.box("b").dot(0)).toPoint());
        QCOMPARE(easel.names(easel.document.selection()), "k");
        easel.click({5, 5});
        QVERIFY(easel.document.selection().empty());
    }

    void rectangleSelectsAndKeysEdit() {
        Easel easel(line(), plainProject(false));
        easel.key(Qt::Key_R);
        easel.drag({easel.at("c") + QPoint(200, 0), easel.at("b")});
        QCOMPARE(easel.names(easel.document.selection()), "b c");
        easel.key(Qt::Key_B, Qt::ShiftModifier);
        QCOMPARE(easel.painted(), "b c k");
        easel.key(Qt::Key_E, Qt::ShiftModifier);
        QCOMPARE(easel.painted(), "");
        easel.key(Qt::Key_N, Qt::ShiftModifier);
        QCOMPARE(easel.painted(false), "b c k");
        QCOMPARE(easel.document.undoStack().count(), 3);
        QCOMPARE(paintedWhenUndone(easel, false), "");
    }

    void spaceAndTheMiddleButtonPan() {
        Easel easel(line(), plainProject(false));
        const QPoint start = easel.at("a");
        const QPoint step(60, 40);
        easel.key(Qt::Key_B);
        easel.drag({start, start + step}, Qt::MiddleButton);
        QCOMPARE(easel.at("a"), start + step);
        QTest::keyPress(&easel.canvas(), Qt::Key_Space);
        easel.drag({start + step, start});
        QTest::keyRelease(&easel.canvas(), Qt::Key_Space);
        QCOMPARE(easel.at("a"), start);
        QCOMPARE(easel.document.undoStack().count(), 0);
    }

    void anotherModelEndsTheStroke() {
        Easel easel(line(), plainProject(false));
        easel.key(Qt::Key_B);
        QTest::mousePress(&easel.canvas(), Qt::LeftButton, {}, easel.at("d"));
        easel.document.open(sketchModel("y = Placeholder()"), plainProject(false));
        easel.settle();
        QTest::mouseRelease(&easel.canvas(), Qt::LeftButton, {}, easel.at("y"));
        QCOMPARE(easel.document.undoStack().count(), 0);
    }
};

JITSCOPE_TEST(ToolsTest);

} // namespace jitscope::test

#include "tools_test.moc"
