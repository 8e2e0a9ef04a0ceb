#include "engine/formats/disk/files.h"
#include "engine/graph/basics/text.h"
#include "engine/scopes/project_file.h"
#include "engine/scopes/settings/setting_table.h"
#include "tests/scopes/sketch.h"
#include "tests/support/size_limit.h"
#include "tests/support/test.h"
#include "tests/support/text_checks.h"

#include <QTemporaryDir>

#include <array>
#include <random>

namespace jitscope::test {
namespace {

namespace fs = std::filesystem;

fs::path fixture() { return sourcePath("tests/scopes/fixtures/version_1.jitscope"); }

class ProjectFileTest : public QObject {
    Q_OBJECT
private slots:
    void init() { m_folder = std::make_unique<QTemporaryDir>(); }

    void version1OpensWhole() {
        const ProjectFile file = loadProject(fixture());
        QVERIFY(file.warnings.empty());
        QVERIFY(fs::equivalent(file.model, sourcePath("resources/examples/tour.pbtxt")));
        const Project expected{.scopes = {{.id = ScopeId(0),
                                           .name = "encoder",
                                           .colour = "#0072b2",
                                           .nodes = {"gate/Sigmoid"},
                                           .prefixes = {"encoder/"},
                                           .exceptNodes = {"encoder/layer_1/output"},
                                           .compileOps = "not stateful",
                                           .separateGradients = true},
                                          {.id = ScopeId(1),
                                           .name = "norms",
                                           .colour = "#e69f00",
                                           .parent = ScopeId(0),
                                           .patterns = {"layer_\\d+/norm/"},
                                           .fromFile = {{"jit_scope_0", false, true}},
                                           .compileOps = "False"}},
                               .excludedOps = {"Softmax", "Where"},
                               .overrides = {{"gate/Mul", false}, {"head/Softmax", true}},
                               .regions = {{"region", {"embedding/combine", "embedding/lookup"}}},
                               .jitCompileCalls = {{"topics", true}},
                               .erasedNodes = {"old/Neg"},
                               .erasedPaints = {{"jit_scope_3", false, false}},
                               .pathRoot = "",
                               .settings = {.xlaFlags = "--tf_xla_min_cluster_size=2",
                                            .setJit = true,
                                            .onednn = true,
                                            .disabledOptimizers = {"remapping"},
                                            .passes = Passes{.lower = true, .mark = true},
                                            .rules = Rules::Legacy,
                                            .target = Target::Gpu,
                                            .entry = {"serve,gpu",
                                                      "serving_default",
                                                      "serve",
                                                      Loader::Session,
                                                      {"features"},
                                                      {{"y", "scores:0"}},
                                                      {"train"}},
                                            .opsFile = fs::canonical(fixture()).parent_path() / "custom_ops.pbtxt",
                                            .showRecordedClusters = true,
                                            .preservePaint = false}};
        QVERIFY(file.project == expected);
        const fs::path folder = fs::canonical(fixture()).parent_path();
        QVERIFY(parseProject(formatProject(file.model, file.project, folder), folder).project == expected);
    }

    void version2IsReadAndWrittenUnchanged() {
        const fs::path path = fs::canonical(sourcePath("tests/scopes/fixtures/version_2.jitscope"));
        const ProjectFile file = loadProject(path);
        QVERIFY(file.warnings.empty() && file.project.settings.mixedPrecision && !file.project.anchors.empty());
        QCOMPARE(formatProject(file.model, file.project, path.parent_path()), readTextFile(path));
    }

    void aProjectMeansTheSameOnEveryMachine() {
        const fs::path folder = m_folder->path().toStdString();
        writeFileAtomically(folder / "flags", "--tf_xla_auto_jit=2\n--tf_xla_min_cluster_size=3\n");
        qputenv("TF_ENABLE_ONEDNN_OPTS", "1");
        const std::optional<bool> inVersion1 = parseProject(json("{'version': 1}")).project.settings.onednn;
        saveProject(folder / "p.jitscope", {}, {.settings = {.xlaFlags = (folder / "flags").string()}});
        qputenv("TF_ENABLE_ONEDNN_OPTS", "0");
        QVERIFY(inVersion1 == false);
        const Settings settings = loadProject(folder / "p.jitscope").project.settings;
        QVERIFY(settings.onednn == true);
        COMPARE_TEXT(*settings.xlaFlags, "--tf_xla_auto_jit=2 --tf_xla_min_cluster_size=3");
        for (const Setting& setting : settingTable()) {
            VERIFY_CONTAINS(readFile(folder / "p.jitscope"), concat('"', split(setting.key, '.').back(), "\":"));
        }
    }

    void savingLosesNoComment() {
        const fs::path path = m_folder->filePath("noted.json").toStdString();
        const std::array<std::string, 2> texts{json("// why\n{'version': 1}"), json("{'version': 1, 'owner': 'me'}")};
        for (const std::string& text : texts) {
            writeFileAtomically(path, text);
            QVERIFY(isProjectFile(path));
            saveProject(path, {}, {});
            saveProject(path, {}, {});
        }
        QCOMPARE(readFile(path.native() + ".old"), texts[0]);
        QCOMPARE(readFile(path.native() + ".old2"), texts[1]);
        QVERIFY(!fs::exists(path.native() + ".old3"));
    }

    void emptyFlagsDifferFromNone() {
        for (const Project& project : {Project(), Project{.settings = {.xlaFlags = "", .passes = Passes()}}}) {
            QVERIFY(parseProject(formatProject({}, project)).project == project);
        }
    }

    void unnamedScopesAreNumberedAsByTensorFlow() {
        const Project project =
            parseProject(json("{'version': 1, 'scopes': [{'nodes': 'a/'}, {'nodes': 'b/', 'name': 'mine'}, "
                              "{'nodes': 'a/b/'}, {'nodes': 'c/'}, {'nodes': 'a/c/', 'parent': null}]}"))
                .project;
        std::string names;
        for (const Scope& scope : project.scopes) {
            names += concat(scope.name, '<', scope.parent.value(), ' ');
        }
        COMPARE_TEXT(names, "jit_scope_0<-1 mine<-1 scope_1<0 jit_scope_2<-1 jit_scope_3<-1 ");
    }

    void aMisspeltKeyIsPointedOut() {
        const ProjectFile file = parseProject(json("{'version': 1, 'scopes': [{'nodes': 'a/', 'compile_op': false}]}"));
        COMPARE_TEXT(join(file.warnings, "|"),
                     "the key scopes[0].compile_op is not known and has no effect; did you mean compile_ops?");
    }

    void aFileThatCannotBeLoadedIsNeverOverwritten_data() {
        QTest::addColumn<QString>("message");
        const auto row = [](const char* text, const char* message) { QTest::newRow(text) << message; };
        row("{'version': 3, 'scopes': 7}", "written by a newer Jitscope");
        row("{'version': '1'}", "version has to be a whole number");
        row("{'scopes': []}", "no \"version\"");
        row("{'version': 1,", "not valid JSON: parse error at line 1, column 15");
        row("[]", "has to be a JSON object");
        row("[[[[[[[[[[[[[[[[[[[[[[[[[[", "nested more than");
        row("{'version': 1, 'scopes': [], 'scopes': []}", "\"scopes\" appears twice");
        row("{'version': 1, 'scopes': {}}", "scopes has to be a list");
        row("{'version': 1, 'scopes': [{'nodes': 1}]}", "scopes[0].nodes has to be a string or a list");
        row("{'version': 1, 'scopes': [{}, {'compile_ops': 'not statefl'}]}", "scopes[1].compile_ops: column 5");
        row("{'version': 1, 'scopes': [{'patterns': '['}]}", "scopes[0].patterns: the pattern '['");
        row("{'version': 1, 'scopes': [{'name': 'a', 'parent': 'a'}]}", "no earlier scope is named 'a'");
        row("{'version': 1, 'scopes': [{'name': 'a'}, {'name': 'a'}]}", "two scopes are named 'a'");
        row("{'version': 1, 'regions': [{'name': 'a b'}]}", "regions[0].name has to");
        row("{'version': 1, 'target': 'tpu'}", "target: it has to be \"cpu\" or \"gpu\"");
        row("{'version': 1, 'overrides': ['a']}", "overrides has to map");
    }
    void aFileThatCannotBeLoadedIsNeverOverwritten() {
        QFETCH(QString, message);
        const fs::path path = inFolder("bad.jitscope");
        writeFileAtomically(path, json(QTest::currentDataTag()));
        VERIFY_CONTAINS(errorOf([&] { loadProject(path); }), message.toStdString());
        VERIFY_CONTAINS(errorOf([&] { loadProject(path); }), "bad.jitscope: ");
        VERIFY_CONTAINS(errorOf([&] { saveProject(path, {}, {}); }), "left as it is");
        COMPARE_TEXT(readFile(path), json(QTest::currentDataTag()));
    }

    void aProjectMovesWithItsModel() {
        fs::create_directories(inFolder("old/projects"));
        fs::create_directory_symlink(inFolder("old/projects"), inFolder("link"));
        writeFileAtomically(inFolder("old/model.pbtxt"), "node { name: 'a' op: 'NoOp' }");
        saveProject(inFolder("link/p.jitscope"), inFolder("old/model.pbtxt"), {});
        saveProject(inFolder("link/p.jitscope"), inFolder("old/model.pbtxt"), {.excludedOps = {"Neg"}});
        VERIFY_CONTAINS(readFile(inFolder("link/p.jitscope")), json("'model': '../model.pbtxt'"));

        fs::rename(inFolder("old"), inFolder("new"));
        const OpenedProject opened = openModelOrProject(inFolder("new/projects/p.jitscope"));
        QVERIFY(opened.project.excludedOps.contains("Neg"));
        QCOMPARE(opened.model->graphs[0].graph.size(), 1U);
        fs::remove(inFolder("new/model.pbtxt"));
        VERIFY_CONTAINS(errorOf([&] { openModelOrProject(opened.projectPath); }), "new/model.pbtxt is missing");
    }

    void aFullDiskLeavesTheOldProject() {
        const fs::path path = inFolder("full.jitscope");
        saveProject(path, {}, {.excludedOps = {"Neg"}});
        const auto saveMore = [&] { saveProject(path, {}, {.excludedOps = {"Abs", "Neg"}}); };
        VERIFY_CONTAINS(withFileSizeLimit(20, [&] { return errorOf(saveMore); }), "cannot be written");
        QVERIFY(loadProject(path).project.excludedOps == std::set<std::string>{"Neg"});
    }

    void projectsAreRecognisedByContent() {
        const auto looksLikeOne = [&](const std::string& content) {
            writeFileAtomically(inFolder("file"), content);
            return isProjectFile(inFolder("file"));
        };
        QVERIFY(looksLikeOne("\xef\xbb\xbf {\r\n  \"version\" : 1}"));
        QVERIFY(!looksLikeOne("\n{\n\"a_node_whose_name_has_34_letters__\x12\x04NoOp"));
        QVERIFY(!looksLikeOne("node { name: \"a\" }"));
        QVERIFY(!looksLikeOne(""));
    }

    void damagedFilesAreRefusedOrSurviveSaving() {
        const std::string original = readTextFile(fixture());
        const std::vector<std::string_view> lines = split(original, '\n');
        const auto written = sketch("x; encoder/n=Neg(x); embedding/lookup=Neg(x)");
        std::mt19937 random(3);
        int loaded = 0;
        for (int round = 0; round < 3000; ++round) {
            std::string text = original;
            const std::string_view line = lines[random() % lines.size()];
            const auto start = static_cast<std::size_t>(line.data() - original.data());
            const std::size_t colon = line.find(':');
            constexpr auto values =
                std::to_array({"null", "[]", "{}", "\"\"", "-1e99", "true", "[[]]", "[{}]", "\"encoder\""});
            if (round % 2 == 0 && colon != std::string_view::npos) {
                text.replace(start + colon + 1, line.size() - colon - (line.ends_with(',') ? 2 : 1),
                             values[random() % values.size()]);
            } else {
                text.replace(random() % text.size(), random() % 3, random() % 2, static_cast<char>(random()));
            }
            ProjectFile file;
            if (errorOf([&] { file = parseProject(text); }) == "no error") {
                ++loaded;
                QVERIFY2(parseProject(formatProject(file.model, file.project)).project == file.project, text.c_str());
                QVERIFY(applyProject(written, file.project).painted->graph.size() >= written->graph.size());
            }
        }
        QVERIFY(loaded > 300);
    }

private:
    [[nodiscard]] fs::path inFolder(const char* name) const { return m_folder->filePath(name).toStdString(); }

    std::unique_ptr<QTemporaryDir> m_folder;
};

JITSCOPE_TEST(ProjectFileTest);

} // namespace
} // namespace jitscope::test

#include "project_file_test.moc"
