#include "engine/graph/basics/text.h"
#include "engine/scopes/edits.h"
#include "engine/scopes/project_file.h"
#include "tests/scopes/sketch.h"
#include "tests/support/test.h"

#include "engine/scopes/groups.h"
#include <algorithm>
#include <random>

namespace jitscope::test {
namespace {

/// A project and its graph, edited by the names of nodes.
struct Editor {
    Written written;
    Project project;

    [[nodiscard]] std::vector<WrittenId> operator()(std::string_view names) const {
        return nodesNamed(*written, names);
    }
    void paint(std::string_view names, ScopeId scope) { paintNodes(project, *written, (*this)(names), scope); }
    void erase(std::string_view names) { eraseNodes(project, *written, (*this)(names)); }
    [[nodiscard]] std::string result() const { return scopeAttrsOf(applyProject(written, project).painted->graph); }
    [[nodiscard]] std::string outline() const {
        std::vector<std::string> names;
        for (const Scope& scope : project.scopes) {
            names.push_back(concat(scope.parent ? project.findScope(scope.parent)->name + '>' : "", scope.name));
        }
        return join(names, " ");
    }
};

Written withCalls() {
    GraphBuilder b;
    sketchFunction(b, "inner", "n=Neg(x)");
    sketchFunction(b, "outer", "s=Sin(x); c=inner(s)");
    sketch(b, "x; a/n=Neg(x); a/s=Sin(x); f=outer(x); g=inner(x)");
    return open(b);
}

/// As TensorFlow 2 saves a model: a top-level call of the signature's function, whose number varies.
Written savedModel(const std::string& function, bool inSession) {
    GraphBuilder b;
    sketchFunction(b, function, "dense/n=Neg(x); dense/s=Sin(dense/n); head=Cos(dense/s)");
    sketch(b, concat("x; StatefulPartitionedCall=", function, "(x)"));
    return open(b, inSession ? "" : function);
}

class EditsTest : public QObject {
    Q_OBJECT
private slots:
    void paintingMovesNodesOutOfLaterRules() {
        Editor editor{withCalls()};
        const ScopeId p = addScope(editor.project, "p");
        setScopeRules(editor.project, *editor.written, addScope(editor.project, "q"), {"a/"}, {});
        editor.paint("a/n", p);
        COMPARE_TEXT(editor.result(), "a/n:p+s a/s:q+s");
        editor.erase("a/n a/s");
        COMPARE_TEXT(editor.result(), "");
    }

    void aPaintedCallIsStoredOnce() {
        Editor editor{withCalls()};
        editor.paint("f/c/n f f/s", addScope(editor.project, "p"));
        QVERIFY(editor.project.scopes[0].nodes == NodePaths{"f"});
        editor.erase("f/c");
        COMPARE_TEXT(editor.result(), "f:p+s f/s:p+s");
    }

    void clearingAnOverrideInsideAnOverriddenCallLeavesTheOthers() {
        Editor editor{withCalls()};
        overrideNodes(editor.project, *editor.written, editor("f"), false);
        overrideNodes(editor.project, *editor.written, editor("f/c/n"), std::nullopt);
        COMPARE_TEXT(editor.result(), "f/s:-");
    }

    void editsThatChangeNothingLeaveTheProjectEqual() {
        Editor editor{withCalls()};
        const ScopeId p = addScope(editor.project);
        const Project before = editor.project;
        editor.erase("f a/n");
        paintNodes(editor.project, *editor.written, std::vector{WrittenId(), WrittenId(999)}, p);
        editor.paint("f/x", p);
        setJitCompile(editor.project, *editor.written, editor("f")[0], false);
        reorderScope(editor.project, p, 5);
        VERIFY_CONTAINS(errorOf([&] { editor.paint("x", ScopeId(9)); }), "no such scope");
        VERIFY_CONTAINS(errorOf([&] { setCompileOps(editor.project, p, "not"); }), "column 4");
        VERIFY_CONTAINS(errorOf([&] { setScopeRules(editor.project, *editor.written, p, {"a/"}, {"("}); }),
                        "not valid");
        VERIFY_CONTAINS(errorOf([&] { recolourScope(editor.project, p, "red"); }), "#rrggbb");
        VERIFY_CONTAINS(errorOf([&] { setJitCompile(editor.project, *editor.written, editor("x")[0], true); }),
                        "a call");
        QVERIFY(editor.project == before);
    }

    void scopesNestReorderAndGo() {
        Editor editor{withCalls()};
        Project& project = editor.project;
        const ScopeId p = addScope(project, "p");
        const ScopeId q = addScope(project, "p");
        const ScopeId hole = addScope(project, {}, p);
        COMPARE_TEXT(editor.outline(), "p p>scope_1 p_2");
        VERIFY_CONTAINS(errorOf([&] { renameScope(project, q, "p"); }), "already");
        renameScope(project, q, " q ");
        reorderScope(project, p, 1);
        COMPARE_TEXT(editor.outline(), "q p p>scope_1");
        VERIFY_CONTAINS(errorOf([&] { nestScope(project, p, hole); }), "nested in itself");
        nestScope(project, p, q);
        COMPARE_TEXT(editor.outline(), "q q>p p>scope_1");

        setCompileOps(project, hole, "False");
        editor.paint("a/n", hole);
        COMPARE_TEXT(editor.result(), "a/n:q-s");
        removeScope(project, p);
        COMPARE_TEXT(editor.outline(), "q");
        COMPARE_TEXT(editor.result(), "a/n:q+s");
    }

    void theScopesOfAFileAreEditable() {
        GraphBuilder b;
        sketch(b, "x");
        {
            const auto outer = b.jitScope();
            sketch(b, "a=Neg(x); b=Sin(x)");
            const auto hole = b.jitScope(false);
            sketch(b, "c=Neg(x)");
        }
        b.add("Neg", {{.node = NodeId(0)}}, "d/a_grad/n",
              {{"_XlaCompile", AttrValue::ofBool(true)}, {"_XlaScope", AttrValue::ofString("jit_scope_0")}});
        Editor editor{open(b)};
        adoptFileScopes(editor.project, *editor.written);
        adoptFileScopes(editor.project, *editor.written);
        COMPARE_TEXT(editor.outline(), "jit_scope_0 jit_scope_0>jit_scope_0_hole");

        const ScopeId scope = editor.project.scopes[0].id;
        renameScope(editor.project, scope, "p");
        setSeparateGradients(editor.project, scope, true);
        editor.erase("b");
        COMPARE_TEXT(editor.result(), "a:p+S c:p-s d/a_grad/n:p_grad_d+");
        removeScope(editor.project, editor.project.scopes[1].id);
        COMPARE_TEXT(editor.result(), "a:p+S c:p+S d/a_grad/n:p_grad_d+");
        editor.erase("a d/a_grad/n");
        editor.paint("a", scope);
        COMPARE_TEXT(editor.result(), "a:p+S c:p+S d/a_grad/n:p_grad_d+");
        editor.erase("d/a_grad/n");
        COMPARE_TEXT(editor.result(), "a:p+S c:p+S");
    }

    void editsCarryOverToTheOtherLoaderAndToARetrainedModel() {
        Editor editor{savedModel("wrapper_12", false)};
        const ScopeId p = addScope(editor.project, "p");
        editor.paint("head", p);
        setScopeRules(editor.project, *editor.written, p, {"dense/n"}, {});
        editor.written = savedModel("wrapper_345", false);
        COMPARE_TEXT(editor.result(), "dense/n:p+s head:p+s");
        editor.written = savedModel("wrapper_345", true);
        COMPARE_TEXT(editor.result(), "StatefulPartitionedCall/dense/n:p+s StatefulPartitionedCall/head:p+s");

        editor.erase("StatefulPartitionedCall/head");
        editor.paint("x", p);
        editor.written = savedModel("wrapper_345", false);
        editor.paint("dense/s", p);
        COMPARE_TEXT(editor.result(), "dense/n:p+s dense/s:p+s");
        editor.written = savedModel("wrapper_345", true);
        COMPARE_TEXT(editor.result(), "x:p+s StatefulPartitionedCall/dense/n:p+s StatefulPartitionedCall/dense/s:p+s");
    }

    void jitCompileMarksTheCall() {
        Editor editor{withCalls()};
        const WrittenId call = editor("f/c")[0];
        setJitCompile(editor.project, *editor.written, call, true);
        const Written marked = applyProject(editor.written, editor.project).painted;
        QVERIFY(marked->graph[call].attrs[paintAttrs::mustCompile].isTrue());
        Project undone;
        setJitCompile(undone, *marked, call, false);
        QVERIFY(applyProject(marked, undone).painted->graph[call].attrs[paintAttrs::mustCompile].isFalse());
    }

    void theModeKeepsOtherFlags() {
        const Written written = withCalls();
        Project project;
        QCOMPARE(clusteringMode(project.settings, written->graph), ClusteringMode::Auto);
        project.settings.xlaFlags =
            "export TF_XLA_FLAGS='--tf_xla_auto_jit=2 --tf_xla_min_cluster_size=2 --tf_xla_cpu_global_jit'";
        QCOMPARE(clusteringMode(project.settings, written->graph), ClusteringMode::Auto);
        setClusteringMode(project, ClusteringMode::ScopesOnly);
        COMPARE_TEXT(*project.settings.xlaFlags, "--tf_xla_min_cluster_size=2");
        QCOMPARE(clusteringMode(project.settings, written->graph), ClusteringMode::ScopesOnly);
        setClusteringMode(project, ClusteringMode::Auto);
        COMPARE_TEXT(*project.settings.xlaFlags,
                     "--tf_xla_auto_jit=2 --tf_xla_cpu_global_jit --tf_xla_min_cluster_size=2");
        project.settings = {.xlaFlags = "--tf_xla_auto_jit=-1", .setJit = true};
        QCOMPARE(clusteringMode(project.settings, written->graph), ClusteringMode::ScopesOnly);
    }

    void aWholeGroupIsStoredByItsNameAndHoldsLaterOps() {
        const std::string layers =
            "x; m/a/n=Neg(x); m/a/s=Sin(m/a/n); m/b/n=Neg(m/a/s); m/b/s=Sin(m/b/n); t=Cos(m/b/s)";
        Editor editor{sketch(layers)};
        Project& project = editor.project;
        paintGroups(project, *editor.written, editor("m/a/n m/a/s m/b/n m/b/s t"), addScope(project, "p"));
        editor.erase("m/b/n m/b/s");
        overrideNodes(project, *editor.written, editor("m/b/n m/b/s"), false);
        QVERIFY(project.scopes[0].prefixes == std::vector<std::string>{"m/"});
        QVERIFY(project.scopes[0].nodes == NodePaths{"t"} && project.scopes[0].exceptNodes == NodePaths{"m/b/"});
        QVERIFY(project.overrides.size() == 1 && project.overrides.contains("m/b/"));

        editor.written = sketch(layers + "; m/a/c=Cos(x); m/b/c=Cos(x)");
        overrideNodes(project, *editor.written, editor("m/b/n"), std::nullopt);
        COMPARE_TEXT(editor.result(), "m/a/n:p+s m/a/s:p+s m/b/s:- t:p+s m/a/c:p+s m/b/c:-");
    }

    void editsOfGroupsAndOfNodesDoTheSameToEachNode() {
        GraphBuilder b;
        sketchFunction(b, "f", "k/n=Neg(x); k/s=Sin(k/n); c=Cos(k/s)");
        sketch(b, "x; a/b/n=Neg(x); a/b/s=Sin(x); a/c/n=Neg(x); a/c/call=f(x); a/t=Cos(x); d/n=Neg(x); d/call=f(x)");
        const Written written = open(b);
        std::mt19937 random(3);
        for (int round = 0; round < 150; ++round) {
            Project project;
            addScope(project, "p");
            addScope(project, "q");
            addScope(project, "inner", ScopeId(0));
            for (int stroke = 0; stroke < 10; ++stroke) {
                const std::string& name = written->graph[WrittenId(random() % written->graph.size())].name;
                const std::string start = name.substr(0, name.find('/', random() % name.size()));
                std::vector<WrittenId> picked = written->graph.ids().toVector();
                std::erase_if(picked, [&](WrittenId id) {
                    return !canPaint(*written, id) || !(written->graph[id].name + '/').starts_with(start + '/');
                });
                const Painting before = applyProject(written, project);
                const unsigned kind = random() % 6;
                const ScopeId scope = kind < 3 ? ScopeId(kind) : ScopeId();
                kind < 3    ? paintGroups(project, *written, picked, scope)
                : kind == 3 ? eraseNodes(project, *written, picked)
                            : overrideNodes(project, *written, picked, kind == 5);
                const Painting after = applyProject(written, project);
                for (const WrittenId id : written->graph.ids()) {
                    // A call hands its override down when a part of its body is edited.
                    if (written->firstBodyOf[id]) {
                        continue;
                    }
                    Paint expected = before.paints[id];
                    if (std::ranges::count(picked, id) > 0) {
                        expected.scope = kind > 3 ? expected.scope : scope;
                        expected.compile = kind == 3 ? std::nullopt : std::optional(kind != 4);
                    }
                    QVERIFY2(after.paints[id].scope == expected.scope && after.paints[id].compile == expected.compile,
                             concat(written->graph[id].name, " after edit ", kind, " of ", start, " in ",
                                    formatProject({}, project))
                                 .c_str());
                }
            }
        }
    }

    void aStrokeChangesItsNodesAndNoOthers() {
        std::mt19937 random(7);
        for (int round = 0; round < 60; ++round) {
            Editor editor{withCalls()};
            const WrittenGraph& written = *editor.written;
            Project& project = editor.project;
            for (const char* prefix : {"f/", "a/", "", "f/c"}) {
                const ScopeId parent = random() % 2 == 0 ? ScopeId() : ScopeId(random() % 4);
                const ScopeId scope = addScope(project, {}, project.findScope(parent) != nullptr ? parent : ScopeId());
                setScopeRules(project, written, scope, std::vector<std::string>(random() % 2, prefix), {});
            }
            for (int stroke = 0; stroke < 12; ++stroke) {
                const WrittenId picked(random() % written.graph.size());
                const ScopeId scope = random() % 4 == 0 ? ScopeId() : ScopeId(random() % 4);
                reorderScope(project, ScopeId(random() % 4), random() % 3);
                const Painting before = applyProject(editor.written, project);
                scope ? paintNodes(project, written, {&picked, 1}, scope) : eraseNodes(project, written, {&picked, 1});
                const Painting after = applyProject(editor.written, project);
                for (const WrittenId id : written.graph.ids()) {
                    const bool touched =
                        canPaint(written, id) &&
                        (id == picked || written.graph[id].name.starts_with(written.graph[picked].name + '/'));
                    QCOMPARE(after.paints[id].scope.value(), (touched ? scope : before.paints[id].scope).value());
                }
                QCOMPARE(Editor(editor.written, parseProject(formatProject({}, project)).project).result(),
                         editor.result());
            }
        }
    }
};

JITSCOPE_TEST(EditsTest);

} // namespace
} // namespace jitscope::test

#include "edits_test.moc"
