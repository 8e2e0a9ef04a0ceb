#include "tests/canvas/canvas_support.h"
#include "tests/support/test.h"
#include "ui/canvas/colours/cluster_palette.h"
#include "ui/canvas/colours/op_kinds.h"
#include "ui/canvas/outline/selection.h"
#include "ui/canvas/scene/labels.h"
#include "ui/canvas/scene/picture_request.h"
#include "ui/document/qt_text.h"

#include <random>

namespace jitscope::test {
namespace {

Picture pictureOf(const std::shared_ptr<const Model>& model, ViewMode mode = ViewMode::Written,
                  const Project& project = plainProject()) {
    PictureRequest request = PictureRequest::of(analyse(model, project));
    request.mode = mode;
    return finishedPicture(request);
}

QString repeated(const QString& pattern, int count) {
    QString text;
    for (int i = 1; i <= count; ++i) {
        text += QString(pattern).replace('#', QString::number(i)).replace('@', QString::number(i - 1));
    }
    return text;
}

QString topLabels(const Outline& outline) {
    QStringList labels;
    for (const ItemId id : outline[Outline::root].children) {
        labels << toQt(outline[id].label);
    }
    labels.sort();
    return labels.join(' ');
}

} // namespace

class OutlineTest : public QObject {
    Q_OBJECT

private slots:
    void groupsByName_data() {
        QTest::addColumn<QString>("sketch");
        QTest::addColumn<QString>("tree");
        QTest::newRow("scopes nest") << "a/b/p = Neg(x); a/b/q = Neg(a/b/p); a/r = Neg(a/b/q)" << "a[b[p q] r] x";
        QTest::newRow("a lone child takes its scope's name") << "a/b/p = Neg(x)" << "a/b/p x";
        QTest::newRow("an op joins its namesake") << "a/p = Neg(x); a = Neg(a/p)" << "a[a p] x";
        QTest::newRow("a constant tucks in") << "m/y = Const(); m = Mul(x, m/y)" << "m x";
        QTest::newRow("a variable tucks in with its read")
            << "v = VarHandleOp(); r = ReadVariableOp(v); m = Mul(x, r)" << "m x";
        QTest::newRow("plumbing before an output tucks in")
            << "n = NoOp(^x); i = Identity(x, ^n); out = _Retval(i)" << "out x";
        QTest::newRow("an unused constant stays") << "c = Const()" << "c x";
    }
    void groupsByName() {
        QFETCH(QString, sketch);
        QTEST(describeTree(pictureOf(sketchModel("x = Placeholder();" + sketch)).scene->outline()), "tree");
    }

    void foldsCrowdedGroups_data() {
        QTest::addColumn<QString>("sketch");
        QTest::addColumn<QString>("top");
        QTest::newRow("a chain is a series") << layerChain("dense", 14) << "dense ×14 x";
        QTest::newRow("side by side is a series")
            << "x = Placeholder();" + repeated("Conv2D_# = Neg(x);", 30) << "Conv2D ×30 x";
        QTest::newRow("a series keeps the digits of its op")
            << "x = Placeholder();" + repeated("find_#/FindV2 = Neg(x);", 30) << "find/FindV2 ×30 x";
        QTest::newRow("alternating ops are not")
            << "b_0 = Placeholder();" + repeated("a_# = Neg(b_@); b_# = Tanh(a_#);", 7)
            << "a_1 a_2 a_3 a_4 a_5 a_6 a_7 b_0 b_1 b_2 b_3 b_4 b_5 b_6 b_7";
        QTest::newRow("joined names share a prefix")
            << "s0_out = Placeholder();" + repeated("s#_a = Neg(s@_out); s#_b = Neg(s#_a); s#_c = Neg(s#_b); s#_d = "
                                                    "Neg(s#_c); s#_e = Neg(s#_d); s#_out = Neg(s#_e);",
                                                    4)
            << "s0_out s1 s2 s3 s4";
        QTest::newRow("a prefix takes in its detours")
            << "s0_out = Placeholder();" + repeated("s#_a = Neg(s@_out); s#_b = Neg(s#_a); sum# = Mul(s#_b, s@_out); "
                                                    "s#_c = Neg(sum#); s#_d = Neg(s#_c); s#_out = Neg(s#_d);",
                                                    4)
            << "s0_out s1 s2 s3 s4";
        QTest::newRow("a long flat graph has sections")
            << "b_0 = Placeholder();" + repeated("a_# = Neg(b_@); b_# = Tanh(a_#);", 40)
            << "b_0 … a_8 b_16 … a_24 b_24 … a_32 b_32 … b_40 b_8 … a_16";
    }
    void foldsCrowdedGroups() {
        QFETCH(QString, sketch);
        QTEST(topLabels(pictureOf(sketchModel(sketch)).scene->outline()), "top");
    }

    void bundlesCountTheirTensors() {
        const Picture picture = pictureOf(sketchModel("a/p = Placeholder(); a/q = Placeholder(); b/m = Mul(a/p, a/q);"
                                                      "b/n = Mul(a/p, b/m); c = NoOp(^b/n)"));
        const std::vector<Link>& links = picture.scene->outline()[Outline::root].links;
        QCOMPARE(links.size(), 2);
        QCOMPARE(labelOf(links[0], picture.shapes.get()), "2 tensors");
        QCOMPARE(links[1].kind, EdgeKind::Control);
    }

    void edgesShowShapesAndLoops() {
        const Picture picture = pictureOf(sketchModel("x = Placeholder(); m = Merge(x, n); n = NextIteration(m)"));
        const std::vector<Link>& links = picture.scene->outline()[Outline::root].links;
        QCOMPARE(labelOf(links[0], picture.shapes.get()), "[4,8]");
        QCOMPARE(links.back().kind, EdgeKind::LoopBack);
    }

    void hubsAreSetAside() {
        QString sketch = "hub = Placeholder();";
        for (char name = 'a'; name < 'a' + 17; ++name) {
            sketch += QString("%1 = Neg(hub);").arg(name);
        }
        const Picture picture = pictureOf(sketchModel(sketch));
        QCOMPARE(picture.scene->boxShowing(picture.scene->outline().itemOf(ShownId(0))).linksOutAside, 17);
        QVERIFY((*picture.scene)[Scene::root].wires.empty());
    }

    void firstViewIsNeitherOneBoxNorAHairball() {
        const Picture picture =
            pictureOf(sketchModel(layerChain("layer", 900).replace("x", "in").replace("layer_", "model/body/layer_")));
        const auto closed = std::ranges::count_if(picture.scene->boxes(), [](const Box& box) { return !box.isOpen(); });
        QVERIFY2(closed >= 8 && closed <= 72, qPrintable(QString::number(closed)));
    }

    void firstViewLeavesWhatNeverRunsClosed() {
        Project project;
        project.settings.entry.fetches = {{.tensor = "g_0/tanh"}};
        const Picture picture = pictureOf(sketchModel(layerChain("g", 2)), ViewMode::Written, project);
        const auto isOpen = [&](int node) {
            return picture.scene
                ->boxShowing(picture.scene->outline()[picture.scene->outline().itemOf(ShownId(node))].parent)
                .isOpen();
        };
        QVERIFY(isOpen(1) && !isOpen(3));
    }

    void functionsOpenInPlace() {
        const Picture picture = pictureOf(exampleModel("control_flow"), ViewMode::Written, {});
        const Outline& outline = picture.scene->outline();
        const WrittenGraph& written = *outline.shown().written();
        QVERIFY(written.bodies.size() > 3);
        for (const WrittenId id : written.graph.ids()) {
            if (const WrittenId call = written.enclosingCall(id);
                call && !outline.isTucked(outline.shown().shownOf(id))) {
                QCOMPARE(outline[outline.itemOfPainted(call)].kind, ItemKind::Call);
                QVERIFY(outline.contains(outline.itemOfPainted(call), outline.itemOfPainted(id)));
            }
        }
        // Edges pass through arguments and results.
        for (const ShownEdge& edge : outline.edges().all()) {
            QVERIFY(!outline.isTucked(edge.from.node) && !outline.isTucked(edge.to));
        }
        QVERIFY(std::ranges::any_of(outline.edges().all(), [&](const ShownEdge& edge) {
            return written.bodyOf[edge.from.node] != written.bodyOf[outline.shown().paintedOf(edge.to)];
        }));
        // Tracing passes through the loop and the branch.
        const std::vector<ShownId> reached = outline.shown().reach({ShownId(0)}, TraceDirection::Downstream);
        QCOMPARE(std::ranges::count(reached, outline.shown().shownOf(written.bodies[WrittenGraph::entry].nodes.back())),
                 1);
    }

    void clusterViewHasOneBoxForEach() {
        Project project = plainProject();
        project.excludedOps = {"Relu"};
        const Picture picture = pictureOf(
            sketchModel(
                "x = Placeholder(); s/a = Neg(x); s/b = Neg(s/a); s/r = Relu(s/b); s/c = Neg(s/r); s/d = Neg(s/c)"),
            ViewMode::Clusters, project);
        QCOMPARE(topLabels(picture.scene->outline()), "cluster_0 cluster_1 s/r x");
        QCOMPARE(picture.scene->boxes().size(), 5);
    }

    void everyNodeIsInExactlyOneBox() {
        std::mt19937 random(3);
        const QStringList words{"a", "b_1", "b_2", "b_3", "", "conv_x", "conv_y"};
        for (int round = 0; round < 12; ++round) {
            QStringList names{"x"};
            QString sketch = "x = Placeholder();";
            for (int i = 0, count = 1 + int(random() % 400); i < count; ++i) {
                QString name = "n";
                for (int depth = int(random() % 4); depth > 0; --depth) {
                    name += '/' + words[random() % words.size()];
                }
                name += '_' + QString::number(i);
                const auto input = [&] {
                    return names[names.size() - 1 - random() % std::min<qsizetype>(names.size(), 9)];
                };
                sketch +=
                    random() % 4 == 0 ? name + " = Const();" : QString("%1 = Mul(%2, %3);").arg(name, input(), input());
                names << name;
            }
            const Picture picture = pictureOf(sketchModel(sketch), ViewMode(round % 3));
            const Outline& outline = picture.scene->outline();
            const std::vector<WrittenId> all = paintedNodesOf(outline, std::vector{Outline::root});
            QCOMPARE(outline.nodesOf(Outline::root).size(), names.size());
            QCOMPARE(all.size(), names.size());
            QCOMPARE(itemsOfPainted(outline, all).size(), outline[Outline::root].children.size());
            for (const ItemId id : outline.items()) {
                for (const Link& link : outline[id].links) {
                    QVERIFY(link.from != link.to && outline[link.from].parent == id && outline[link.to].parent == id);
                }
            }
        }
    }

    void survivesAbsurdNames() {
        const QString deep = QString("s/").repeated(20'000);
        const Picture picture = pictureOf(sketchModel(QString("%1a = Placeholder(); %1b = Neg(%1a)").arg(deep)));
        QCOMPARE(picture.scene->boxes().size(), 4);
        QVERIFY(picture.scene->bounds().width() < 500);
    }

    void labelsKeepTheirEnd() {
        const QString label = elided("conv5_block3_batch_normalization_1234", Face::Title, 120);
        QVERIFY(label.startsWith("con") && label.contains(u'…') && label.endsWith("_1234"));
        QVERIFY(widthOf(label, Face::Title) <= 120);
        QCOMPARE(elided("Relu", Face::Title, 120), "Relu");
    }

    void opsHaveFamilies() {
        const auto kind = [](const char* op) { return kindOf({.op = OpType(op)}); };
        QCOMPARE(kind("_FusedConv2D"), OpKind::Matrix);
        QCOMPARE(kind("MaxPool"), OpKind::Reduction);
        QCOMPARE(kind("Maximum"), OpKind::Elementwise);
        QCOMPARE(kind("AssignAddVariableOp"), OpKind::State);
        QCOMPARE(kind("Frobnicate"), OpKind::Other);
    }

    void neighboursDifferAndColoursStay() {
        const auto model =
            sketchModel("c_0 = Placeholder();" + repeated("a_# = Neg(c_@); b_# = Neg(a_#); c_# = Relu(b_#);", 25));
        Project project = plainProject();
        project.excludedOps = {"Relu"};
        const auto before = analyse(model, project);
        project.overrides = {{"a_1", false}, {"b_1", false}};
        const auto after = analyse(model, project, {}, before.get());
        const ClusterPalette first(*before->prediction, nullptr);
        const ClusterPalette second(*after->prediction, &first);
        const auto colour = [](const ClusterPalette& palette, const Analysis& analysis, int layer) {
            const WrittenId node = analysis.prediction->written->graph.find("a_" + std::to_string(layer));
            return palette.colourOf(analysis.prediction->fates[node].cluster);
        };
        QCOMPARE(after->summary.clusters, 24);
        for (int layer = 2; layer <= 25; ++layer) {
            QVERIFY(colour(first, *before, layer) != colour(first, *before, layer - 1));
            QCOMPARE(colour(second, *after, layer), colour(first, *before, layer));
        }
    }

    void textIsReadableOnEveryFill() {
        const auto luminance = [](const QColor& colour) {
            const auto linear = [](double value) { return std::pow((value + 0.055) / 1.055, 2.4); };
            return 0.05 + 0.2126 * linear(colour.redF()) + 0.7152 * linear(colour.greenF()) +
                   0.0722 * linear(colour.blueF());
        };
        for (const Theme& theme : {Theme::light(), Theme::dark()}) {
            for (std::size_t i = 0; i < categoryColourCount; ++i) {
                const double ratio = luminance(theme.text) / luminance(theme.tint(categoryColour(i)));
                QVERIFY(std::max(ratio, 1 / ratio) >= 4.5);
            }
        }
    }
};

JITSCOPE_TEST(OutlineTest);

} // namespace jitscope::test

#include "outline_test.moc"
