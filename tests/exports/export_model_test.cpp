#include "engine/exports/export_model.h"
#include "engine/formats/checkpoints/checkpoint.h"
#include "engine/formats/disk/gzip.h"
#include "engine/formats/writing/graph_text.h"
#include "engine/graph/basics/text.h"
#include "tests/formats/samples.h"
#include "tests/scopes/sketch.h"

#include <random>

namespace jitscope::test {
namespace {

namespace fs = std::filesystem;

Project painting(std::vector<std::string> prefixes) {
    return {.scopes = {{.id = ScopeId(0), .name = "s", .prefixes = std::move(prefixes)}}};
}

/// Everything of a written graph but the names of its functions, in an order that added nodes do not disturb.
std::string contentOf(const WrittenGraph& written) {
    std::vector<std::string> lines;
    for (const Node& node : written.graph) {
        std::string& line =
            lines.emplace_back(concat(node.name, '=', node.is(OpFamily::FunctionCall) ? "" : node.op.name()));
        for (const Endpoint input : node.inputs) {
            line += concat(' ', written.graph[input.node].name, ':', input.port);
        }
        for (const NodeId input : node.controlInputs) {
            line += concat(" ^", written.graph[input].name);
        }
        for (const auto& [name, value] : node.attrs) {
            if (value.kind() != AttrValue::Kind::Function && value.asList().functions.empty()) {
                line += concat(' ', name, '=', value.toString());
            }
        }
    }
    std::ranges::sort(lines);
    return join(lines, "\n");
}

std::string paintedNames(const WrittenGraph& written) {
    std::vector<std::string> names;
    for (const Node& node : written.graph) {
        if (node.attrs[paintAttrs::compile].isTrue()) {
            names.push_back(node.name);
        }
    }
    return join(names, " ");
}

/// Calls by name, a partitioned call, branches and a case, all of which reach one function.
std::shared_ptr<const Model> modelWithSharedFunctions() {
    GraphBuilder builder;
    const FunctionRef leaf = sketchFunction(builder, "leaf", "a=Neg(x); b=Exp(a); c=Tanh(b)");
    const FunctionRef pair = sketchFunction(builder, "pair", "p=leaf(x); q=leaf(p)");
    sketch(builder, "x; one=pair(x); two=pair(one); sum=AddV2(one,two); out=Abs(sum)");
    const Endpoint x{builder.graph().find("x")};
    builder.call(pair, {x}, "three");
    builder.cond(builder.placeholder("if", DataType::Bool, Shape::scalar()), leaf, leaf, {x});
    builder.add("Case", {builder.placeholder("which", DataType::Int32, Shape::scalar()), x}, "case",
                {{"branches", AttrValue::ofList({.functions = {leaf, pair, leaf}})},
                 {"Tout", AttrValue::ofList({.types = {DataType::Float32}})}});
    return parseModel(toGraphDefText(builder.graph()));
}

} // namespace

class ExportModelTest : public QObject {
    Q_OBJECT

    /// Exports, and checks that the file opens as the painted graph.
    static void expectRoundTrip(const std::shared_ptr<const Model>& model, const Project& project,
                                ExportResult* result = nullptr) {
        const Scratch scratch;
        const auto prediction = predict(model, project);
        const ExportResult done = exportModel(*prediction, scratch.path() / "out.pbtxt");
        const auto again = readModel(scratch.path() / "out.pbtxt");
        QCOMPARE(contentOf(openCalls(again->graphs[0].graph, prediction->entry.function)),
                 contentOf(*prediction->painting.painted));
        if (result != nullptr) {
            *result = done;
        }
    }

private slots:
    void changesNothingWithoutEdits() {
        const Scratch scratch;
        const auto prediction = predict(readModel(fixture("saved_model")), {});
        QCOMPARE(exportModel(*prediction, scratch.path() / "out").changedNodes, 0U);
        for (const fs::directory_entry& entry : fs::recursive_directory_iterator(fixture("saved_model"))) {
            const fs::path copy = scratch.path() / "out" / entry.path().lexically_relative(fixture("saved_model"));
            QVERIFY2(entry.is_directory() || readFile(copy) == readFile(entry), copy.c_str());
        }
        exportModel(*predict(readModel(fixture("checkpoint")), {}), scratch.path() / "out.META.gz");
        QVERIFY(gunzip(readFile(scratch.path() / "out.META.gz"), {}) == readFile(fixture("checkpoint/model-7.meta")));
        QCOMPARE(readModel(scratch.path() / "out.META.gz")->checkpoint->read("step").integerAt(0), 7);
    }

    void copiesAFunctionOnlyWhereCallsDiffer() {
        const auto model = modelWithSharedFunctions();
        ExportResult result;
        expectRoundTrip(model, painting({"one/", "two/", "three/", "cond/", "case/"}), &result);
        QCOMPARE(result.copiedFunctions, 0U);
        expectRoundTrip(model, painting({"one/p/", "two/p/"}), &result);
        QCOMPARE(result.copiedFunctions, 2U);
    }

    void anyPaintingSurvives() {
        const auto model = modelWithSharedFunctions();
        const WrittenGraph written = openCalls(model->graphs[0].graph);
        std::mt19937 random(1);
        for (int round = 0; round < 40; ++round) {
            Project project = painting({});
            for (int i = 0; i < 4; ++i) {
                const auto pick = [&] { return written.graph[WrittenId(random() % written.graph.size())].name; };
                project.scopes[0].nodes.insert(pick());
                project.overrides[pick()] = random() % 2 == 0;
            }
            expectRoundTrip(model, project);
        }
    }

    void writesRegionsAndJitCompile() {
        const auto model = modelWithSharedFunctions();
        expectRoundTrip(model, {.regions = {{"top", {"sum", "out"}}}});
        expectRoundTrip(model, {.regions = {{"whole", {"one/p/a", "one/p/b", "one/p/c"}}, {"middle", {"two/q/b"}}}});
        expectRoundTrip(model, {.jitCompileCalls = {{"two/p", true}, {"three", true}}});
    }

    void removesErasedScopes() {
        const Scratch scratch;
        exportModel(*predict(modelWithSharedFunctions(), painting({"one/"})), scratch.path() / "painted.pb");
        expectRoundTrip(readModel(scratch.path() / "painted.pb"), {.erasedNodes = {"one/p"}});
    }

    void paintsBothCopiesOfAModel_data() {
        QTest::addColumn<Loader>("loader");
        QTest::addColumn<QByteArray>("prefix");
        QTest::newRow("function") << Loader::Function << QByteArray("StatefulPartitionedCall/");
        QTest::newRow("session") << Loader::Session << QByteArray("StatefulPartitionedCall/StatefulPartitionedCall/");
    }
    void paintsBothCopiesOfAModel() {
        QFETCH(Loader, loader);
        QFETCH(QByteArray, prefix);
        Project project = painting({prefix.toStdString() + "dense/Relu", prefix.toStdString() + "second/"});
        project.settings.entry.loader = loader;
        const Scratch scratch;
        const fs::path out = scratch.path() / "out";
        QCOMPARE(exportModel(*predict(readModel(fixture("saved_model")), project), out).copiedFunctions, 1U);
        QVERIFY(!isFile(out / "fingerprint.pb"));
        const auto model = readModel(out);
        QCOMPARE(noticeCodes(model->graphs[0]), "");
        int copies = 0;
        for (const auto& [name, function] : model->graphs[0].graph.library().functions()) {
            if (name.starts_with("__inference_forward")) {
                ++copies;
                QCOMPARE(paintedNames(openCalls(model->graphs[0].graph, name)),
                         "dense/Relu second/PartitionedCall second/PartitionedCall/Neg second/PartitionedCall/Exp "
                         "second/PartitionedCall/Tanh second/PartitionedCall/Identity");
            }
        }
        QCOMPARE(copies, 2);
    }

    void makesASavedModelOfACheckpoint() {
        const Scratch scratch;
        const Project project{.settings = {.entry = {.fetches = {{"result", "y"}}}}};
        exportModel(*predict(readModel(fixture("checkpoint")), project), scratch.path() / "v1.2/");
        const auto model = readModel(scratch.path() / "v1.2");
        QCOMPARE(model->graphs[0].label, "serve");
        QCOMPARE(model->graphs[0].signatures.at(0).outputs.at(0).tensor, "y:0");
        QCOMPARE(model->graphs[0].signatures.at(0).inputs.at(0).key, "x");
        QCOMPARE(model->checkpoint->read("table").numberAt(599), 599);
    }

    void recordsClusters() {
        GraphBuilder builder;
        sketch(builder, "x; a=Neg(x); b=Exp(a); c=Tanh(b); d=Sin(c)");
        const Scratch scratch;
        const Project project{.settings = {.passes = Passes{.mark = true}}};
        exportModel(*predict(parseModel(toGraphDefText(builder.graph())), project), scratch.path() / "out.pb",
                    {.recordClusters = true});
        const auto model = readModel(scratch.path() / "out.pb");
        QVERIFY(!model->graphs[0].graph[StoredId(0)].attrs["_XlaCluster"]);
        QCOMPARE(model->graphs[0].graph[StoredId(4)].attrs["_XlaCluster"].asString(), "cluster_0");
    }

    void protectsItsInputAndOtherFolders() {
        const Scratch scratch;
        const fs::path folder = scratch.copyOfFixture("saved_model");
        const fs::path notes = scratch.write("saved_model/notes.txt", "mine");
        fs::create_symlink(folder / "saved_model.pb", scratch.path() / "link.pb");
        const auto prediction = predict(readModel(folder), painting({"StatefulPartitionedCall/"}));
        for (const fs::path& path :
             {folder, folder / "saved_model.pb", folder / "variables/x", scratch.path() / "link.pb"}) {
            VERIFY_CONTAINS(errorOf([&] { exportModel(*prediction, path); }), "--overwrite");
        }
        const fs::path other = scratch.write("papers/thesis.tex", "mine");
        VERIFY_CONTAINS(errorOf([&] { exportModel(*prediction, other.parent_path(), {.overwrite = true}); }),
                        "'thesis.tex'");
        VERIFY_CONTAINS(errorOf([&] { exportModel(*prediction, scratch.path(), {.overwrite = true}); }),
                        "name a new folder");

        exportModel(*prediction, folder / "painted");
        exportModel(*prediction, folder / "painted");
        exportModel(*prediction, folder, {.overwrite = true});
        QVERIFY(readFile(folder / "saved_model.pb") == readFile(folder / "painted/saved_model.pb"));
        QVERIFY(isFile(notes) && isFile(other) && !isFile(folder / "fingerprint.pb"));
    }

    void protectsTheOpListAndTheFingerprint() {
        const Scratch scratch;
        const fs::path folder = scratch.copyOfFixture("saved_model");
        Project project = painting({"StatefulPartitionedCall/"});
        project.settings.opsFile = scratch.write("ops.pbtxt", "op { name: 'Mine' }");
        const auto prediction = predict(readModel(folder), project);
        for (const fs::path& path : {scratch.path() / "ops.pbtxt", folder / "fingerprint.pb"}) {
            VERIFY_CONTAINS(errorOf([&] { exportModel(*prediction, path); }), "--overwrite");
        }
        VERIFY_CONTAINS(exportModel(*prediction, scratch.path() / "out.pb").warnings.at(0), "no signatures");
        for (const char* notLoaded : {"saved_model.pbtxt", "saved_model.pb.gz"}) {
            exportModel(*prediction, folder / notLoaded);
            QVERIFY(isFile(folder / "fingerprint.pb"));
        }
        exportModel(*prediction, folder / "saved_model.pb", {.overwrite = true});
        QVERIFY(!isFile(folder / "fingerprint.pb"));
    }

    void keepsAGraphAwayFromAnotherModelsVariables() {
        const Scratch scratch;
        const fs::path graph = scratch.copyOfFixture("saved_model") / "saved_model.pb";
        const std::string before = readFile(graph);
        const auto other = predict(readModel(sourcePath("resources/examples/tour.pbtxt")), {});
        VERIFY_CONTAINS(errorOf([&] { exportModel(*other, graph); }), "another model's");
        QVERIFY(readFile(graph) == before);

        const auto own = predict(readModel(graph), painting({"StatefulPartitionedCall/"}));
        exportModel(*own, scratch.path() / "painted");
        QCOMPARE(errorOf([&] { exportModel(*own, scratch.path() / "painted/saved_model.pb"); }), "no error");
    }

    void doesNotReplaceTheCurrentFolder() {
        const Scratch scratch;
        const auto prediction = predict(readModel(sourcePath("resources/examples/tour.pbtxt")), {});
        const fs::path before = fs::current_path();
        fs::current_path(scratch.path());
        const std::string error = errorOf([&] { exportModel(*prediction, "."); });
        fs::current_path(before);
        VERIFY_CONTAINS(error, "would replace the current folder");
    }

    void refusesAFailedPainting() {
        const Scratch scratch;
        Project project = painting({"a"});
        project.scopes[0].compileOps = "stateful";
        const auto prediction = predict(parseModel("node { name: 'a' op: 'Mine' }"), project);
        for (const char* name : {"out.pb", "out.py"}) {
            const fs::path out = scratch.write(name, "old");
            VERIFY_CONTAINS(errorOf([&] { exportModel(*prediction, out); }), "Mine");
            QCOMPARE(readFile(out), "old");
        }
    }
};
JITSCOPE_TEST(ExportModelTest);

} // namespace jitscope::test

#include "export_model_test.moc"
