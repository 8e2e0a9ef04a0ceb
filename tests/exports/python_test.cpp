#include "engine/exports/live_clusters.h"
#include "engine/exports/python_script.h"
#include "engine/exports/verify.h"
#include "engine/formats/writing/graph_text.h"
#include "engine/graph/basics/text.h"
#include "engine/process/child_process.h"
#include "tests/formats/samples.h"
#include "tests/scopes/sketch.h"

#include <csignal>

namespace jitscope::test {
namespace {

namespace fs = std::filesystem;

std::shared_ptr<const Prediction> predictSketch(std::string_view nodes, Project project = {}) {
    GraphBuilder builder;
    sketch(builder, nodes);
    project.settings.passes = Passes{.lower = true, .mark = true};
    return predict(parseModel(toGraphDefText(builder.graph())), std::move(project));
}

constexpr std::string_view chain = "x; a=Neg(x); b=Exp(a); c=Tanh(b); d=Sin(c); e=Cos(d)";

fs::path writeProgram(const Scratch& scratch, std::string_view script) {
    const fs::path path = scratch.write("venv/bin/python", concat("#!/bin/sh\n", script, '\n'));
    fs::permissions(path, fs::perms::owner_all);
    return path;
}

} // namespace

class PythonTest : public QObject {
    Q_OBJECT
private slots:
    void scriptHasTheProject() {
        Project project{.scopes = {{.id = ScopeId(0), .name = "enc", .prefixes = {"enc/", "head/a"}}},
                        .excludedOps = {"Sin"},
                        .overrides = {{"head/b", false}}};
        project.settings.xlaFlags = "export TF_XLA_FLAGS='--tf_xla_min_cluster_size=2'";
        const std::string script = pythonScript(*predictSketch(
            "x; enc/0/a=Neg(x); enc/1/a=Exp(enc/0/a); head/a=Tanh(enc/1/a); head/b=Sin(head/a)", project));
        VERIFY_CONTAINS(script, "os.environ[\"TF_XLA_FLAGS\"] = \"--tf_xla_min_cluster_size=2\"\n");
        VERIFY_CONTAINS(script, "MEMBERS = {\n    \"enc/\": \"enc\",\n    \"head/a\": \"enc\",\n}");
        VERIFY_CONTAINS(script, "OVERRIDES = {\n    \"head/b\": False,\n}");
        VERIFY_CONTAINS(script, "NEVER_COMPILED = [\n    \"Sin\",\n]");
    }

    void namesStayText() {
        const std::string name = "é\"\\\n''' # end project\nraise SystemExit(3)";
        Graph graph = predictSketch("x; a=Neg(x)")->written->graph;
        graph[graph.find("a")].name = name;
        const Project project{.scopes = {{.id = ScopeId(0), .name = name, .nodes = {name}}}};
        const Scratch scratch;
        const fs::path script =
            scratch.write("out.py", pythonScript(*predict(parseModel(toGraphDefText(graph)), project)));
        const char* check =
            "import runpy, sys; from unittest import mock\n"
            "for m in ('', '.python', '.python.framework'): sys.modules['tensorflow' + m] = mock.Mock()\n"
            "members = runpy.run_path(sys.argv[1])['MEMBERS']\n"
            "assert members == {sys.argv[2]: sys.argv[2]}, members";
        const ChildExit exit = runChild(
            {.arguments = {"python3", "-X", "utf8", "-c", check, script, name}, .errorFile = scratch.path() / "errors"},
            {}, {});
        QCOMPARE(exit.startFailure + exit.failure + readFile(scratch.path() / "errors"), "");
    }

    void comparesClustersWhateverTheirNames() {
        const auto prediction = predictSketch(chain);
        const auto compared = [&](std::initializer_list<std::string_view> clustered) {
            Graph live = prediction->graph;
            for (const std::string_view name : clustered) {
                live[live.find(name)].attrs.set("_XlaCluster", AttrValue::ofString("cluster_9"));
            }
            Verification result{.outputsAreClose = true};
            compareWithLive(*prediction, live, result);
            return result;
        };
        QVERIFY(compared({"a", "b", "c", "d", "e"}).agrees());
        const Verification partly = compared({"a", "b", "c", "d"});
        QCOMPARE(partly.agreement, 0.6);
        QVERIFY(!partly.agrees());
        QCOMPARE(partly.summary().back(), "  e is left out, and was predicted in cluster_0");
        QCOMPARE(compared({}).mismatches.size(), 5U);
    }

    void outputsThatProveNothingDoNotAgree_data() {
        QTest::addColumn<QByteArray>("outputs");
        QTest::newRow("'y' is all NaN") << QByteArray("{'x': np.ones(2), 'y': np.full(2, np.nan)}");
        QTest::newRow("'y' is all infinite") << QByteArray("{'y': np.full(2, np.inf)}");
        QTest::newRow("the entry gives no values") << QByteArray("{}");
    }
    void outputsThatProveNothingDoNotAgree() {
        QFETCH(QByteArray, outputs);
        const Scratch scratch;
        // The real script, with these values in the place of TensorFlow's.
        const fs::path wrapper = scratch.write(
            "wrapper.py", concat("import runpy, sys, numpy as np; from unittest import mock\n"
                                 "sys.modules['tensorflow'] = mock.Mock(__version__='2.19.1'); del sys.argv[0]\n"
                                 "script = runpy.run_path(sys.argv[0])\n"
                                 "script['Runner'].load_session = lambda self: lambda: ",
                                 outputs.toStdString(), "\nscript['main']()"));
        const fs::path python = writeProgram(scratch, concat("exec /usr/bin/python3 '", wrapper.native(), "' \"$@\""));
        const Verification result = verify(*predictSketch(chain, {.settings = {.xlaFlags = ""}}), {python});
        QVERIFY(!result.agrees());
        VERIFY_CONTAINS(result.summary().front(), concat("Nothing could be compared: ", QTest::currentDataTag()));
    }

    void saysWhatIsWrongWithThePython_data() {
        QTest::addColumn<QByteArray>("script");
        const auto row = [](const char* message, const char* script) { QTest::newRow(message) << QByteArray(script); };
        row("cannot import TensorFlow (ModuleNotFoundError", "exec python3 -I -S \"$@\"");
        row("this is not Python", "echo hello");
        row("ended with signal 9 while running the original: last words",
            "echo 'jitscope-stage: loading'; echo last words >&2; kill -9 $$");
    }
    void saysWhatIsWrongWithThePython() {
        QFETCH(QByteArray, script);
        const Scratch scratch;
        const auto error = [&] { return errorOf([&] { verify(*predictSketch(chain), {scratch.path() / "venv"}); }); };
        VERIFY_CONTAINS(error(), "no such file");
        writeProgram(scratch, script.toStdString());
        VERIFY_CONTAINS(error(), QTest::currentDataTag());
    }

    void cancellingEndsTheChild() {
        const Scratch scratch;
        const fs::path python = writeProgram(scratch, "echo \"jitscope-stage: $$\"; exec sleep 600");
        std::stop_source stop;
        pid_t child = 0;
        const auto progress = [&](std::string_view stage, double) {
            if (stage.starts_with("Running")) {
                child = std::stoi(std::string(split(stage, ' ').back()));
                stop.request_stop();
            }
        };
        QVERIFY_THROWS_EXCEPTION(Cancelled, verify(*predictSketch(chain), {python}, {stop.get_token(), progress}));
        QVERIFY(child > 0 && ::kill(child, 0) != 0);
    }
};
JITSCOPE_TEST(PythonTest);

} // namespace jitscope::test

#include "python_test.moc"
