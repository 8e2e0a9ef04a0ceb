#include "engine/graph/basics/text.h"
#include "engine/graph/structure/load_order.h"
#include "engine/graph/structure/name_index.h"
#include "engine/scopes/edits.h"
#include "tests/scopes/sketch.h"
#include "tests/support/test.h"

#include <random>
#include <utility>

namespace jitscope::test {
namespace {

RegionResult select(Project& project, const Written& written, std::string_view names) {
    return makeRegion(project, *written, nodesNamed(*written, names));
}

/// Makes a region of each selection in turn, and describes the first refusal.
std::string refusalOf(const Written& written, std::string_view selections) {
    Project project;
    for (const std::string_view names : split(selections, '|')) {
        const Project before = project;
        if (const std::optional<Notice> refusal = select(project, written, names).refusal) {
            return concat(project == before ? "" : "changed ", refusal->code.name, ' ',
                          namesOf(*written, refusal->path));
        }
    }
    return "accepted";
}

/// As a file would have it, with nothing but the attribute.
Written marked(const Written& written, std::string_view names, const char* region = "cluster") {
    auto copy = std::make_shared<WrittenGraph>(*written);
    for (const WrittenId id : nodesNamed(*written, names)) {
        copy->graph[id].attrs.set(paintAttrs::region, AttrValue::ofString(region));
    }
    return copy;
}

Written withCall() {
    GraphBuilder b;
    sketchFunction(b, "f", "n=Neg(x); s=Sin(n)");
    sketch(b, "x; call=f(x); y=Neg(call)");
    return open(b);
}

Written withOldVariable() {
    GraphBuilder b;
    b.read(b.variable("v", Literal::ofFloats(Shape::scalar(), {1}), GraphBuilder::VariableKind::Reference));
    return open(b);
}

class RegionsTest : public QObject {
    Q_OBJECT
private slots:
    void aConstantWithAnInputIsNotCopied() {
        auto written = std::make_shared<WrittenGraph>(*sketch("x; k=Const(); a=Mul(x,k)"));
        written->graph[nodesNamed(*written, "k").front()].inputs = {Endpoint()};
        Project project;
        select(project, written, "a");
        VERIFY_CONTAINS(wiringOf(applyProject(written, project).painted->graph), "region/input_1=Identity(k)@region");
    }

    void aRegionInAFunctionHasTheFormOfXlaCompile() {
        GraphBuilder b;
        sketchFunction(b, "f", "k=Const(); a=Mul(x,k); b=Sin(a); c=AddV2(b,k)");
        const Written written = open(b, "f");
        Project project;
        COMPARE_TEXT(select(project, written, "x k a b").name, "region");
        const Painting painting = applyProject(written, project);
        COMPARE_TEXT(wiringOf(painting.painted->graph), "x=_Arg()\n"
                                                        "k=Const()\n"
                                                        "a=Mul(region/input_0,region/input_1)@region\n"
                                                        "b=Sin(a)@region\n"
                                                        "c=AddV2(region/output_0,k)\n"
                                                        "result_0_RetVal=_Retval(c)\n"
                                                        "region/pivot=NoOp()\n"
                                                        "region/input_0=Identity(x)@region\n"
                                                        "region/input_1=Const(^region/pivot)@region\n"
                                                        "region/NoOp=NoOp(^region/pivot)@region\n"
                                                        "region/result_0=Identity(b)@region\n"
                                                        "region/output0=XlaClusterOutput(region/result_0)\n"
                                                        "region/output_0=Identity(region/output0,^region/NoOp)\n");
        QVERIFY(painting.notices.empty());
        for (const Node& node : painting.painted->graph) {
            QCOMPARE(node.attrs[paintAttrs::preserve].isTrue(), bool(node.attrs[paintAttrs::region]));
        }
        QCOMPARE(painting.paints.size(), painting.painted->graph.size());
        removeRegion(project, "region");
        QVERIFY(applyProject(written, project).painted == written);
    }

    void whatMayBeFetchedKeepsItsNameOutside() {
        const Written written = sketch("x; inner=Sin(x); logits=Neg(inner); probs=Tanh(logits); done=NoOp(^inner)");
        Project project;
        QVERIFY(!select(project, written, "inner logits probs done").refusal);
        const std::vector<Signature> signatures{{.outputs = {{.tensor = "logits:0"}}}};
        const std::string wiring = wiringOf(applyProject(written, project, {}, signatures).painted->graph);
        VERIFY_CONTAINS(wiring, "\ninner=Sin(region/input_0)@region\nregion/logits=Neg(inner)@region\n");
        VERIFY_CONTAINS(wiring, "\nlogits=Identity(region/output0,^region/NoOp)\n");
        VERIFY_CONTAINS(wiring, "\nprobs=Identity(region/output1,^region/NoOp)\n");
        VERIFY_CONTAINS(wiring, "\ndone=NoOp(^region/done)\n");
    }

    void branchesThatMustBeCompiledAreNotLowered() {
        GraphBuilder b;
        const FunctionRef branch = sketchFunction(b, "branch", "n=Neg(x)");
        b.defineFunction("f", {{"x"}}, [&](GraphBuilder& f, auto args) {
            return std::vector<Endpoint>{{.node = f.cond(f.op("IsNan", {args[0]}), branch, branch, {args[0]})}};
        });
        sketch(b, "x; a=f(x); b=f(x); c=f(x); d=f(x)");
        const Written written = open(b);
        Project project;
        QVERIFY(!select(project, written, "a/cond").refusal && !select(project, written, "b").refusal);
        setJitCompile(project, *written, written->graph.find("c"), true);
        const Written painted = applyProject(written, project).painted;
        std::vector<WrittenId> lowered = painted->graph.ids().toVector();
        std::erase_if(lowered, [&](WrittenId id) { return !painted->graph[id].attrs["_lower_using_switch_merge"]; });
        COMPARE_TEXT(namesOf(*painted, lowered), "d/cond");
    }

    void refusals_data() {
        QTest::addColumn<QString>("graph");
        QTest::addColumn<QString>("selections");
        QTest::addColumn<QString>("refusal");
        QTest::newRow("a path around") << "x; a=Neg(x); b=Neg(a); c=Neg(b); d=AddV2(a,c)" << "a d"
                                       << "region-not-one-unit a b c d";
        QTest::newRow("a control edge around") << "x; a=Neg(x); n=NoOp(^a); b=Neg(a,^n)" << "a b"
                                               << "region-not-one-unit a n b";
        QTest::newRow("through another region") << "x; a=Neg(x); b=Neg(a); c=Neg(x); d=Neg(c)" << "b c|a d"
                                                << "region-not-one-unit a d";
        QTest::newRow("a shared constant is no path") << "k=Const(); a=Neg(k); b=AddV2(a,k)" << "k b" << "accepted";
        QTest::newRow("only feeds") << "x; a=Neg(x)" << "x" << "region-not-one-unit ";
        const char* const lists = "x; s=Shape(x); list=TensorListFromTensor(x,s); n=TensorListLength(list)";
        QTest::newRow("a list enters") << lists << "n" << "region-not-one-unit list n";
        QTest::newRow("a list leaves") << lists << "list" << "region-not-one-unit list n";
        QTest::newRow("a list stays inside") << lists << "list n" << "accepted";
        QTest::newRow("overlap") << "x; a=Neg(x); b=Neg(a)" << "a|a b" << "region-nested ";
        QTest::newRow("neighbours") << "x; a=Neg(x); b=Neg(a)" << "b|a" << "accepted";
    }
    void refusals() {
        QFETCH(QString, graph);
        QFETCH(QString, selections);
        QFETCH(QString, refusal);
        QCOMPARE(refusalOf(sketch(graph.toStdString()), selections.toStdString()), refusal.toStdString());
    }

    void refusalsAcrossCallsAndVariables() {
        COMPARE_TEXT(refusalOf(withCall(), "call call/n y"), "accepted");
        COMPARE_TEXT(refusalOf(withCall(), "call/n y"), "region-not-one-unit ");
        COMPARE_TEXT(refusalOf(withCall(), "call|call/n"), "region-nested ");
        COMPARE_TEXT(refusalOf(withCall(), "call/n|call"), "region-nested ");
        COMPARE_TEXT(refusalOf(withOldVariable(), "v read"), "region-ref-input ");
    }

    void aStoredRegionThatNoLongerFitsFails() {
        Project project;
        QVERIFY(!select(project, sketch("x; a=Neg(x); b=Neg(a)"), "a b").refusal);
        const Written changed = sketch("x; a=Neg(x); added=Sin(a); b=Neg(added)");
        const Painting painting = applyProject(changed, project);
        QVERIFY(painting.failure && painting.painted->graph.size() == changed->graph.size());
        COMPARE_TEXT(namesOf(*changed, painting.failure->path), "a added b");
    }

    void theRegionsOfAFileAreChecked() {
        const auto noticeOf = [](const Written& written) {
            std::string text;
            for (const Notice& notice : applyProject(written, {}).notices) {
                text += concat(notice.code.name, '@', written->graph[notice.node].name, ' ', notice.message, '\n');
            }
            return text;
        };
        VERIFY_CONTAINS(noticeOf(marked(sketch("x"), "x")), "region-denied-op@x");
        VERIFY_CONTAINS(noticeOf(marked(withOldVariable(), "read")), "region-ref-input@read Non-resource Variables");
        VERIFY_CONTAINS(noticeOf(marked(withCall(), "call y call/n")), "region-nested@call/n XLA compiled");
        const std::string undeclared = noticeOf(marked(withCall(), "call"));
        VERIFY_CONTAINS(undeclared, "region-undeclared-output@call Undeclared output of XLA computation.");
        QVERIFY(undeclared.ends_with("call:0 -> y:0\n"));

        GraphBuilder b;
        sketch(b, "x");
        b.compile(
            [&](Endpoint x) {
                for (int i = 0; i < 7; ++i) {
                    b.add("Print", {x, x});
                }
            },
            {{.node = NodeId(0)}});
        const std::string unsupported = noticeOf(open(b));
        VERIFY_CONTAINS(unsupported, "region-unsupported-op@Print region 'cluster' has 7 unsupported operations");
        QVERIFY(unsupported.ends_with("Print (Print_4) and 2 more\n"));
    }

    void acceptedRegionsCanRunAsSingleNodes() {
        std::mt19937 random(11);
        int accepted = 0;
        for (int round = 0; round < 150; ++round) {
            std::string nodes = "n0; n1=Const()";
            for (std::size_t i = 2; i < 14; ++i) {
                nodes += concat("; n", i, "=AddV2(n", random() % i, ",n", random() % i, ')');
            }
            const Written written = sketch(nodes);
            Project project;
            for (int attempt = 0; attempt < 5; ++attempt) {
                const std::vector selection{WrittenId(random() % 14), WrittenId(random() % 14),
                                            WrittenId(random() % 14)};
                accepted += makeRegion(project, *written, selection).refusal ? 0 : 1;
            }
            const Painting painting = applyProject(written, project);
            QVERIFY2(!painting.failure && painting.notices.empty(), nodes.c_str());

            Graph contracted = painting.painted->graph;
            const auto launchOf = [&](WrittenId id) {
                const std::string& region = contracted[id].attrs[paintAttrs::region].asString();
                return region.empty() ? id : contracted.find(region + "/NoOp");
            };
            for (const NodeId id : contracted.ids()) {
                for (const Endpoint input : std::exchange(contracted[id].inputs, {})) {
                    if (launchOf(input.node) != launchOf(id)) {
                        contracted[launchOf(id)].controlInputs.push_back(launchOf(input.node));
                    }
                }
            }
            QCOMPARE(loadOrder(contracted).size(), contracted.size());
        }
        QVERIFY(accepted > 150);
    }

    // At this size, a search of the graph for each region would take minutes.
    void thousandsOfRegionsArePainted() {
        constexpr std::size_t count = 3333;
        std::string nodes = "n0";
        Project project;
        for (std::size_t i = 1; i <= count; ++i) {
            nodes += concat("; n", i, "=Neg(n", i - 1, ')');
            project.regions.push_back({.name = concat('r', i), .nodes = {concat('n', i)}});
        }
        const Painting painting = applyProject(sketch(nodes), project);
        QVERIFY(!painting.failure && painting.notices.empty());
        const Graph& graph = painting.painted->graph;
        QVERIFY(std::ranges::all_of(project.regions, [names = NameIndex(graph)](const CompileRegion& region) {
            return bool(names.find(region.name + "/NoOp"));
        }));
    }
};

JITSCOPE_TEST(RegionsTest);

} // namespace
} // namespace jitscope::test

#include "regions_test.moc"
