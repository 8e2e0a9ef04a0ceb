#include "tests/canvas/canvas_support.h"
#include "tests/support/test.h"
#include "ui/layout/arrangement.h"
#include "ui/layout/layered_layout.h"

#include <random>

namespace jitscope::test {
namespace {

constexpr LayoutEffort patient{std::chrono::seconds(100), true};

LayoutGraph diamond() {
    return {.nodes = std::vector(4, LayoutNode{.size = {80, 30}}), .edges = {{0, 1}, {0, 2}, {1, 3}, {2, 3}, {0, 3}}};
}

QRectF rectOf(const LayoutGraph& graph, const Layout& layout, std::size_t node) {
    QRectF rect(QPointF(), graph.nodes[node].size);
    rect.moveCenter(layout.centres[node]);
    return rect;
}

/// Empty for a layout in which no boxes overlap and every edge joins its two.
QString faultOf(const LayoutGraph& graph, const Layout& layout) {
    const auto near = [](const QRectF& rect) { return rect.adjusted(-3, -3, 3, 3); };
    for (std::size_t a = 0; a < graph.nodes.size(); ++a) {
        if (!near(QRectF(QPointF(), layout.size)).contains(rectOf(graph, layout, a))) {
            return QString("node %1 is outside").arg(a);
        }
        for (std::size_t b = 0; b < a; ++b) {
            if (near(rectOf(graph, layout, a)).intersects(rectOf(graph, layout, b))) {
                return QString("nodes %1 and %2 overlap").arg(a).arg(b);
            }
        }
    }
    for (std::size_t i = 0; i < graph.edges.size(); ++i) {
        const Route& route = layout.routes[i];
        if (route.size() % 3 != 1 || !near(rectOf(graph, layout, graph.edges[i].from)).contains(route.front()) ||
            !near(rectOf(graph, layout, graph.edges[i].to)).contains(route.back())) {
            return QString("edge %1 misses its nodes").arg(i);
        }
    }
    return {};
}

} // namespace

class LayoutTest : public QObject {
    Q_OBJECT

private slots:
    void randomGraphsComeOutSound_data() {
        QTest::addColumn<bool>("usesGraphviz");
        QTest::newRow("Graphviz") << true;
        QTest::newRow("plain") << false;
    }
    void randomGraphsComeOutSound() {
        QFETCH(bool, usesGraphviz);
        std::mt19937 random(7);
        LayoutCache cache;
        Layouter layouter(cache, usesGraphviz ? patient : LayoutEffort());
        for (int round = 0; round < 40; ++round) {
            LayoutGraph graph;
            for (std::size_t node = 0, count = 1 + random() % 70; node < count; ++node) {
                const bool isBig = random() % 12 == 0;
                graph.nodes.push_back(
                    {.size = QSizeF(60 + random() % (isBig ? 600 : 90), 28 + random() % (isBig ? 400 : 20))});
                for (std::size_t inputs = node == 0 ? 0 : random() % 3; inputs > 0; --inputs) {
                    const std::size_t other = node - 1 - random() % std::min<std::size_t>(node, 6);
                    graph.edges.push_back(random() % 10 == 0 ? LayoutEdge{node, other} : LayoutEdge{other, node});
                }
            }
            QCOMPARE(faultOf(graph, arrange(graph, 1.6, layouter)), "");
        }
        QVERIFY(!layouter.hasGraphvizFailed());
        QCOMPARE(layouter.isSettled(), usesGraphviz);
    }

    void longChainWrapsIntoColumns() {
        LayoutGraph graph{.nodes = std::vector(200, LayoutNode{.size = {120, 40}})};
        for (std::size_t node = 1; node < graph.nodes.size(); ++node) {
            graph.edges.push_back({node - 1, node});
        }
        LayoutCache cache;
        Layouter layouter(cache, patient);
        const Layout layout = arrange(graph, 1.6, layouter);
        QCOMPARE(faultOf(graph, layout), "");
        QVERIFY(layout.size.width() > layout.size.height() && layout.size.width() < 2 * layout.size.height());
    }

    void oneChildServesManyGraphs() {
        const FakeGraphviz counting("[ -e \"$0.used\" ] && exit 1; touch \"$0.used\"; exec dot \"$@\"");
        {
            GraphvizChild child(counting.path());
            for (int i = 0; i < 3; ++i) {
                const std::optional<Layout> layout = child.layOut(diamond(), QDeadlineTimer(patient.time), {});
                QVERIFY(layout);
                QCOMPARE(faultOf(diamond(), *layout), "");
            }
        }
        QVERIFY(counting.hasRunAndEnded());
    }

    void brokenChildCostsOnlyLooks_data() {
        QTest::addColumn<QByteArray>("commands");
        QTest::newRow("exits") << QByteArray("exit 1");
        QTest::newRow("is killed halfway") << QByteArray("read -r line; echo graph 1 2 3; kill -9 $$");
        QTest::newRow("leaves nodes out") << QByteArray("printf 'node 0 1 1\\nstop\\n'; exec sleep 500");
        QTest::newRow("invents edges") << QByteArray("printf 'edge 9 9 4000000 nan\\nstop\\n'; exec sleep 500");
        QTest::newRow("never stops talking") << QByteArray("exec yes");
    }
    void brokenChildCostsOnlyLooks() {
        QFETCH(QByteArray, commands);
        const FakeGraphviz fake(commands);
        LayoutCache cache;
        Layouter layouter(cache, patient, {}, fake.path());
        QCOMPARE(layouter.layOut(diamond())->centres, layeredLayout(diamond()).centres);
        QVERIFY(layouter.hasGraphvizFailed());
        QVERIFY(layouter.isSettled());
        QVERIFY(fake.hasRunAndEnded());
    }

    void missingProgramCostsOnlyLooks() {
        const QTemporaryDir empty;
        LayoutCache cache;
        Layouter layouter(cache, patient, {}, empty.filePath("dot").toStdString());
        QCOMPARE(faultOf(diamond(), *layouter.layOut(diamond())), "");
        QVERIFY(layouter.hasGraphvizFailed());
    }

    void hangingChildGetsOneMoreTry() {
        const FakeGraphviz hanging("exec sleep 500");
        LayoutCache cache;
        Layouter first(cache, LayoutEffort::quick(), {}, hanging.path());
        QCOMPARE(faultOf(diamond(), *first.layOut(diamond())), "");
        QVERIFY(!first.isSettled());

        Layouter last(cache, LayoutEffort::thorough(), {}, hanging.path());
        const std::shared_ptr<const Layout> settled = last.layOut(diamond());
        QVERIFY(last.isSettled());
        QVERIFY(hanging.hasRunAndEnded());
        QCOMPARE(Layouter(cache, patient).layOut(diamond()), settled);
    }

    void cancellingEndsTheWait() {
        const FakeGraphviz hanging("exec sleep 500");
        std::stop_source stop;
        stop.request_stop();
        GraphvizChild child(hanging.path());
        QVERIFY_THROWS_EXCEPTION(Cancelled,
                                 child.layOut(diamond(), QDeadlineTimer::Forever, {.stop = stop.get_token()}));
    }

    void viewOutlivesItsGraphviz_data() {
        QTest::addColumn<QByteArray>("commands");
        QTest::newRow("hangs") << QByteArray("exec sleep 500");
        QTest::newRow("dies") << QByteArray("kill -9 $$");
    }
    void viewOutlivesItsGraphviz() {
        QFETCH(QByteArray, commands);
        const FakeGraphviz fake(commands);
        qputenv("JITSCOPE_DOT", fake.path().c_str());
        const auto restore = qScopeGuard([] { qunsetenv("JITSCOPE_DOT"); });
        Easel easel(sketchModel("x = Placeholder(); a = Neg(x); b = Tanh(x); c = Mul(a, b)"), plainProject(false));
        easel.key(Qt::Key_B);
        easel.click(easel.at("c"));
        QCOMPARE(easel.painted(), "c");
        QTRY_VERIFY_WITH_TIMEOUT(fake.hasRunAndEnded(), 60'000);
    }
};

JITSCOPE_TEST(LayoutTest);

} // namespace jitscope::test

#include "layout_test.moc"
