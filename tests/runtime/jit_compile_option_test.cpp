#include "engine/formats/disk/files.h"
#include "tests/runtime/support.h"
#include "tests/support/program.h"

namespace jitscope::test {

/// --jit-compile and --no-jit-compile, through each command.
class JitCompileOptionTest : public QObject {
    Q_OBJECT

    static void addModels() {
        QTest::addColumn<QString>("model");
        QTest::addColumn<QString>("node");
        QTest::newRow("frozen graph") << sourcePath("resources/examples/control_flow.pbtxt").c_str() << "head/Softmax";
        QTest::newRow("SavedModel") << fixture("keras").c_str() << "dense_1/MatMul";
    }

    static ProgramResult run(const char* command, std::vector<std::string> options = {}) {
        QFETCH(QString, model);
        options.insert(options.begin(), {command, model.toStdString()});
        options.emplace_back("--jit-compile");
        return runJitscope(options);
    }

private slots:
    void answersSayThatTheEntryIsCompiled_data() { addModels(); }
    void answersSayThatTheEntryIsCompiled() {
        QFETCH(QString, node);
        const ProgramResult clustered = run("cluster");
        VERIFY_CONTAINS(clustered.out, "jit_compile on the entry · 100% of work compiled");
        VERIFY_CONTAINS(clustered.out, "runs it, with jit_compile=True");
        VERIFY_CONTAINS(run("check").out, "the whole entry, which has jit_compile=True");
        VERIFY_CONTAINS(run("explain", {node.toStdString()}).out, "as part of the entry, which has jit_compile=True");
    }

    void theEngineCompilesItAsOneUnit_data() { addModels(); }
    void theEngineCompilesItAsOneUnit() {
        const ProgramResult compiled = run("run", {"--jit", "clusters", "--json"});
        QVERIFY(compiled["units"][0]["must_compile"].toBool() && compiled["units"][1].isUndefined());
        QCOMPARE(run("run", {"--json"})["compiled_nodes"].toInt(-1), 0);
        QVERIFY(run("bench", {"--seconds", "0", "--json"})["clusters"]["units"][0]["must_compile"].toBool());
    }

    void exportsKeepIt_data() { addModels(); }
    void exportsKeepIt() {
        QFETCH(QString, model);
        const TemporaryFolder folder;
        for (const char* name : {"saved", "graph.meta", "graph.pb", "graph.pbtxt"}) {
            const std::string path = folder.path() / name;
            VERIFY_CONTAINS(run("export", {"-o", path}).out, ": jit_compile on the entry");
            QCOMPARE(runJitscope({"cluster", path, "--json"})["summary"]["must_compile_units"].toInt(), 1);
        }
        VERIFY_CONTAINS(runJitscope({"diff", model.toStdString(), folder.path() / "saved"}).out, "newly compiled");
        QCOMPARE(run("export", {"-o", folder.path() / "report.html"}).status, 0);
        VERIFY_CONTAINS(readFile(folder.path() / "report.html"), "Give the entry @tf.function(jit_compile=True).");
    }

    void theOppositeOptionUndoesASavedOne() {
        const TemporaryFolder folder;
        const std::string saved = folder.path() / "saved";
        QCOMPARE(runJitscope({"export", fixture("keras"), "--jit-compile", "-o", saved}).status, 0);
        const ProgramResult result = runJitscope({"cluster", saved, "--no-jit-compile", "--json"});
        QCOMPARE(result["summary"], runJitscope({"cluster", fixture("keras"), "--json"})["summary"]);
    }

    void aGraphWithARegionOfItsOwnIsRefused() {
        const ProgramResult result =
            runJitscope({"cluster", sourcePath("resources/examples/compile_region.pbtxt"), "--jit-compile"});
        QCOMPARE(result.status, 1);
        VERIFY_CONTAINS(result.err, "has a compile region of its own");
    }
};

JITSCOPE_TEST(JitCompileOptionTest);

} // namespace jitscope::test

#include "jit_compile_option_test.moc"
