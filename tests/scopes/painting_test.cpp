#include "engine/formats/disk/files.h"
#include "engine/graph/basics/text.h"
#include "engine/scopes/edits.h"
#include "engine/scopes/project_file.h"
#include "tests/scopes/sketch.h"
#include "tests/support/test.h"

#include <algorithm>

namespace jitscope::test {
namespace {

Project projectOf(std::string_view keys) { return parseProject(json(concat("{'version': 1, ", keys, '}'))).project; }

std::string paintOf(const Written& written, const Project& project) {
    return scopeAttrsOf(applyProject(written, project).painted->graph);
}

Written withCalls() {
    GraphBuilder b;
    sketchFunction(b, "inner", "n=Neg(x)");
    sketchFunction(b, "outer", "s=Sin(x); c=inner(s)");
    sketch(b, "x; a/n=Neg(x); a/b/s=Sin(x); f=outer(x); g=inner(x); d/a/n_grad/n=Neg(x); d/g_grad/c=inner(x)");
    return open(b);
}

class PaintingTest : public QObject {
    Q_OBJECT
private slots:
    void attributesAreTensorFlows_data() {
        QTest::addColumn<bool>("unused");
        for (const char* name : {"gradients_separate", "gradients_shared", "matmul_only", "nested_hole",
                                 "sibling_scopes", "variable_not_stateful"}) {
            QTest::newRow(name) << false;
        }
    }
    void attributesAreTensorFlows() {
        const std::string stem = sourcePath("tests/scopes/fixtures/scopes") / QTest::currentDataTag();
        const auto written =
            std::make_shared<const WrittenGraph>(openCalls(readModel(stem + ".pbtxt")->graphs[0].graph));
        std::string expected(trimmed(readTextFile(stem + ".txt")));
        std::ranges::replace(expected, '\n', ' ');
        const Painting painting = applyProject(written, loadProject(stem + ".jitscope").project);
        QCOMPARE(scopeAttrsOf(painting.painted->graph), expected);

        // Read back as a file's own scopes, they become editable and change nothing.
        Project adopted;
        adoptFileScopes(adopted, *painting.painted);
        const Painting again = applyProject(painting.painted, adopted);
        QVERIFY(again.painted == painting.painted);
        for (const WrittenId id : again.paints.ids()) {
            QCOMPARE(bool(again.paints[id].scope), painting.paints[id].compile.has_value());
        }
        while (!adopted.scopes.empty()) {
            removeScope(adopted, adopted.scopes[0].id);
        }
        adoptFileScopes(adopted, *painting.painted);
        COMPARE_TEXT(paintOf(painting.painted, adopted), "");
    }

    void rules_data() {
        QTest::addColumn<QString>("keys");
        QTest::addColumn<QString>("paint");
        const auto row = [](const char* name, const char* keys, const char* paint) {
            QTest::newRow(name) << keys << paint;
        };
        row("a call stands for its bodies", "'scopes': [{'name': 'p', 'painted': ['f']}]",
            "f:p+s f/s:p+s f/c:p+s f/c/n:p+s");
        row("the nearest listed call counts",
            "'scopes': [{'name': 'p', 'painted': ['f/c'], 'except': ['f'], 'nodes': 'f'}]", "f/c:p+s f/c/n:p+s");
        row("the later scope decides",
            "'scopes': [{'name': 'p', 'nodes': 'f/c/'}, {'name': 'q', 'patterns': ['^f/.*n$']}]", "f/c/n:q+s");
        row("an inner prefix that comes first is not nested", "'scopes': [{'nodes': 'f/c/'}, {'nodes': 'f/c'}]",
            "f/c:jit_scope_1+s f/c/n:jit_scope_1+s");
        row("a predicate sees the name in the function",
            "'scopes': [{'name': 'p', 'nodes': 'f/', 'compile_ops': 'node_def.name == `n`'}]",
            "f/s:p-s f/c:p-s f/c/n:p+s");
        row("op types beat scopes, and overrides beat both",
            "'scopes': [{'name': 'p', 'nodes': 'f/'}], 'excluded_ops': ['Sin'], 'overrides': {'f/c': false, 'a/b/s': "
            "true}",
            "a/b/s:+ f/s:p-s f/c:p-s f/c/n:p-s");
        row("an inner override beats an outer one", "'overrides': {'f': false, 'f/c/n': true}",
            "f:- f/s:- f/c:- f/c/n:+");
        row("gradient ops follow into a call",
            "'scopes': [{'name': 'p', 'painted': ['g'], 'separate_compiled_gradients': true}]",
            "g:p+S d/g_grad/c:p_grad_d+ g/n:p+S d/g_grad/c/n:p_grad_d+");
        row("gradient ops leave a hole for their forward op",
            "'scopes': [{'name': 'p', 'nodes': 'a/n'}, {'name': 'q', 'nodes': 'd/a/', 'compile_ops': false}]",
            "a/n:p+s d/a/n_grad/n:p+s");
        row("but stay where they were painted",
            "'scopes': [{'name': 'p', 'nodes': 'a/n'}, {'name': 'q', 'painted': ['d/a/n_grad/n']}]",
            "a/n:p+s d/a/n_grad/n:q+s");
        row("an op that is not compiled has no gradient scope",
            "'scopes': [{'name': 'p', 'nodes': 'a/n'}], 'overrides': {'a/n': false}", "a/n:p-s");
    }
    void rules() {
        QFETCH(QString, keys);
        QFETCH(QString, paint);
        QCOMPARE(paintOf(withCalls(), projectOf(keys.toStdString())), paint.toStdString());
    }

    void secondDerivativesFollowOnlyInsideAScope() {
        const Written written = sketch("x; f/t=Tanh(x); o/GR/f/t_grad/g=Neg(x); two/o/GR/f/t_grad/g_grad/m=Neg(x)");
        const char* const forward = "{'nodes': 'f/', 'name': 'p', 'separate_compiled_gradients': true}";
        COMPARE_TEXT(paintOf(written, projectOf(concat("'scopes': [", forward, ']'))),
                     "f/t:p+S o/GR/f/t_grad/g:p_grad_o_GR+");
        COMPARE_TEXT(
            paintOf(written, projectOf(concat("'scopes': [", forward, ", {'nodes': 'o/', 'compile_ops': false}]"))),
            "f/t:p+S o/GR/f/t_grad/g:p_grad_o_GR+s two/o/GR/f/t_grad/g_grad/m:p_grad_o_GR+");
    }

    void prefixesMayHaveTheNumbersThatInliningAdds() {
        GraphBuilder b;
        const FunctionRef branch = sketchFunction(b, "branch", "n=Neg(x)");
        sketch(b, "x; p=IsNan(x)");
        b.cond({.node = NodeId(1)}, branch, branch, {{.node = NodeId(0)}});
        for (const char* prefix : {"cond/else/", "cond/else/_12/", "cond/else/_12", "cond/else/_1/n"}) {
            COMPARE_TEXT(paintOf(open(b), projectOf(concat("'scopes': [{'name': 'p', 'nodes': '", prefix, "'}]"))),
                         "cond/else/n:p+s");
        }
    }

    void paintedComputeOpsArePreservedUnlessSwitchedOff() {
        GraphBuilder b;
        sketchFunction(b, "f", "n=Neg(x)");
        sketch(b, "x; c=Const(); i=Identity(c); a=AddV2(i,x); call=f(a)");
        const Written written = open(b);
        const auto preserved = [&](std::string_view keys) {
            const Painting painting = applyProject(written, projectOf(concat("'scopes': [{'nodes': ''}]", keys)));
            std::vector<WrittenId> nodes = written->graph.ids().toVector();
            std::erase_if(nodes,
                          [&](WrittenId id) { return !painting.painted->graph[id].attrs[paintAttrs::preserve]; });
            return namesOf(*written, nodes);
        };
        COMPARE_TEXT(preserved(""), "a call/n");
        COMPARE_TEXT(preserved(", 'preserve_paint': false"), "");
    }

    void editsThatMatchNothingAreListedAndTheRestApply() {
        Project project =
            projectOf("'scopes': [{'name': 'p', 'nodes': 'old/', 'patterns': ['z$'], 'painted': ['x', 'gone']}],"
                      "'overrides': {'o': true}, 'erased_nodes': ['e'], 'jit_compile': {'x': true},"
                      "'regions': [{'name': 'r', 'nodes': ['m']}]");
        const Written written = withCalls();
        const Painting painting = applyProject(written, project);
        COMPARE_TEXT(scopeAttrsOf(painting.painted->graph), "x:p+s");
        QCOMPARE(painting.unmatched.size(), 7U);
        QVERIFY(!painting.failure);
        QCOMPARE(painting.notices.at(0).code, codes::editMatchesNothing);
        VERIFY_CONTAINS(painting.notices[0].message, "prefix 'old/' of scope 'p'");

        dropEdits(project, painting.unmatched);
        QVERIFY(project == projectOf("'scopes': [{'name': 'p', 'painted': ['x']}]"));
    }

    void aPredicateThatFailsNamesTheNode() {
        const Written written = withCalls();
        const Painting painting = applyProject(
            written,
            projectOf("'scopes': [{'name': 'p', 'nodes': 'a/', 'compile_ops': 'node_def.name.split(`/`)[2]'}]"));
        QVERIFY(painting.failure);
        QCOMPARE(painting.failure->code, codes::predicateFailed);
        COMPARE_TEXT(written->graph[painting.failure->node].name, "a/n");
        COMPARE_TEXT(scopeAttrsOf(painting.painted->graph), "a/n:p-s a/b/s:p+s");
    }

    void saysWhatDecided() {
        const Written written = withCalls();
        const Project project = projectOf(
            "'scopes': [{'name': 'p', 'nodes': 'a/'}, {'name': 'q', 'nodes': 'f/', 'compile_ops': 'not stateful'}],"
            "'excluded_ops': ['Sin'], 'overrides': {'x': true}");
        const Painting painting = applyProject(written, project);
        const auto reason = [&](const char* name) {
            return describePaint(painting, project, written->graph.find(name));
        };
        VERIFY_CONTAINS(reason("a/n"), "by scope 'p'");
        VERIFY_CONTAINS(reason("f/c/n"), "predicate of scope 'q': not stateful");
        VERIFY_CONTAINS(reason("f/s"), "op type Sin is unchecked");
        VERIFY_CONTAINS(reason("x"), "override");
        VERIFY_CONTAINS(reason("d/a/n_grad/n"), "gradient op of 'a/n'");
        COMPARE_TEXT(reason("g"), "");
    }

    void namesWithThousandsOfLevelsAreRead() {
        const std::string deep = QString("a_grad/").repeated(10'000).toStdString() + "n";
        const Written written = sketch(concat("a; ", deep, "=Neg(a)"));
        COMPARE_TEXT(paintOf(written, projectOf("'scopes': [{'name': 'p', 'nodes': 'a_grad/'}]")), deep + ":p+s");
    }
};

JITSCOPE_TEST(PaintingTest);

} // namespace
} // namespace jitscope::test

#include "painting_test.moc"
