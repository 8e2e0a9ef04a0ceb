#include "engine/formats/checkpoints/checkpoint.h"
#include "engine/formats/disk/gzip.h"
#include "engine/formats/reading/debug_info.h"
#include "engine/formats/wire/fields.h"
#include "engine/graph/basics/text.h"
#include "tests/formats/samples.h"

namespace jitscope::test {

namespace fs = std::filesystem;
using namespace std::string_literals;

class ReadModelTest : public QObject {
    Q_OBJECT
private slots:
    void recognisesByContent() {
        const std::string meta = concat("meta_info_def { tags: 'serve' } graph_def {", tinyGraph, "}");
        const std::string saved = concat("saved_model_schema_version: 1 meta_graphs {", meta, "}");
        const std::map<std::string, std::string> contents = {{"graphdef_text", tinyGraph},
                                                             {"graphdef", binaryOf(tinyGraph)},
                                                             {"metagraph_text", meta},
                                                             {"metagraph", binaryOf(meta, "MetaGraphDef")},
                                                             {"saved_model_text", saved},
                                                             {"saved_model", binaryOf(saved, "SavedModel")},
                                                             {"events", eventWith(4, binaryOf(tinyGraph))}};
        const Scratch scratch;
        for (const auto& [format, content] : contents) {
            for (const std::string& bytes : {content, gzip(content)}) {
                const auto model = readModel(scratch.write("download.h5", bytes));
                QCOMPARE(model->format, format);
                QCOMPARE(model->graphs[0].graph[NodeId(1)].inputs.at(0).node, NodeId(0));
            }
        }
    }

    void readsASavedModelFromAnyOfItsPaths() {
        for (const char* path : {"saved_model", "saved_model/", "saved_model/saved_model.pb", "saved_model/variables",
                                 "saved_model/variables/variables", "saved_model/variables/variables.index"}) {
            const auto model = readModel(fixture(path));
            const StoredGraph& stored = model->graphs.at(0);
            QCOMPARE(stored.label, "serve");
            QCOMPARE(noticeCodes(stored), "");
            QVERIFY(stored.hasObjectGraph && stored.graph.find(stored.restoreNode));
            QCOMPARE(stored.initNodes, std::vector{"NoOp"s});
            QCOMPARE(stored.signatures.size(), 1U);
            QCOMPARE(stored.signatures[0].inputs.at(0).tensor, "serving_default_x:0");
            QCOMPARE(stored.signatures[0].outputs.at(0).shape.toString(), "[?,2]");
            QCOMPARE(readFile(stored.assets.at(0).file), "one\ntwo\n");
            QCOMPARE(model->checkpoint->read("w/.ATTRIBUTES/VARIABLE_VALUE").numberAt(3), 4.0);
        }
    }

    void findsThePythonStackOfANode() {
        const auto model = readModel(fixture("saved_model"));
        const auto& functions = model->graphs[0].graph.library().functions();
        const std::string& block = functions.lower_bound("__inference_block")->first;
        std::vector<SourceFrame> frames = sourceFramesOf(model->graphs[0], block, "Tanh");
        std::erase_if(frames, [](const SourceFrame& frame) { return !frame.isUserCode(); });
        QVERIFY(frames.size() > 1);
        QCOMPARE(frames.back().file, "make_fixtures.py");
        QCOMPARE(frames.back().function, "block");
        QVERIFY(sourceFramesOf(model->graphs[0], block, "missing").empty());
    }

    void opensAModelWithoutItsVariablesAndAssets() {
        const Scratch scratch;
        const fs::path folder = scratch.copyOfFixture("saved_model");
        fs::remove(folder / "variables/variables.data-00000-of-00001");
        QCOMPARE(noticeCodes(readModel(folder)->graphs[0]), "missing-variables");
        fs::remove_all(folder / "variables");
        fs::remove_all(folder / "assets");
        QCOMPARE(noticeCodes(readModel(folder)->graphs[0]), "missing-variables missing-asset");
    }

    void servesTheServedGraphFirst() {
        const Scratch scratch;
        std::string text;
        for (const char* tags : {"'train'", "['serve', 'gpu']", "'serve'"}) {
            text += concat("meta_graphs { meta_info_def { tags: ", tags, " } graph_def {", tinyGraph, "} }");
        }
        scratch.write("9/saved_model.pbtxt", "an older version");
        scratch.write("10/Saved_Model.PBTXT", text);
        const auto model = readModel(scratch.path());
        QCOMPARE(chooseGraph(*model, "").label, "serve");
        QCOMPARE(&chooseGraph(*model, "serve,gpu"), &model->graphs[1]);
        QCOMPARE(noticeCodes(model->graphs[0]), "several-graphs several-graphs");
        QVERIFY_THROWS_EXCEPTION(Error, chooseGraph(*model, "eval"));
    }

    void readsACheckpointFromAnyOfItsPaths() {
        const Scratch scratch;
        const fs::path folder = scratch.copyOfFixture("checkpoint");
        scratch.write("checkpoint/model-8.meta", "not the latest, whatever its number");
        for (const char* name :
             {"", "checkpoint", "model-7", "model-7.meta", "model-7.index", "model-7.data-00001-of-00002"}) {
            const auto model = readModel(folder / name);
            QCOMPARE(model->format, "metagraph");
            QCOMPARE(model->checkpoint->entries().size(), 3U);
        }
        fs::remove(folder / "model-7.meta");
        fs::remove(folder / "model-8.meta");
        for (const char* name : {"", "checkpoint", "model-7", "model-7.index"}) {
            VERIFY_CONTAINS(readingError(folder / name), "this is a checkpoint with no graph");
        }
    }

    void readsLogs() {
        QCOMPARE(readModel(fixture("events.out.tfevents.1"))->graphs.at(1).label, "meta_graph_def");

        const Scratch scratch;
        const std::string version = eventWith(3, "brain.Event:2");
        scratch.write("validation/events.out.tfevents.3", version);
        VERIFY_CONTAINS(readingError(scratch.path()), "this log holds no graph");

        const std::string first = eventWith(4, binaryOf(tinyGraph));
        const std::string second = eventWith(4, binaryOf("node { name: 'z' op: 'NoOp' }"));
        scratch.write("train/events.out.tfevents.2", concat(version, first, first, second, first.substr(0, 30)));
        const auto model = readModel(scratch.path());
        QCOMPARE(model->graphs.size(), 2U);
        QCOMPARE(model->graphs[1].label, "train/graph_def 2");
        QCOMPARE(noticeCodes(model->graphs[0]), "partly-read several-graphs");
    }

    void readsATracedFunctionFromALog() {
        const auto nested = [](std::string content, std::initializer_list<int> fields) {
            for (const int field : fields) {
                content = wire::replaced("", field, content);
            }
            return content;
        };
        const std::string value = concat(nested("step", {1}), nested(binaryOf(tinyGraph), {2, 4, 8, 8}),
                                         nested("graph_run_metadata_graph", {1, 1, 9}));
        const Scratch scratch;
        QCOMPARE(readModel(scratch.write("log", eventWith(5, nested(value, {1}))))->graphs.at(0).label, "step");
    }

    void choosesTheMainGraphOfADumpFolder() {
        const Scratch scratch;
        const std::string restore = concat(tinyGraph, "node { name: 'r' op: 'RestoreV2' }");
        scratch.write("before_mark_for_compilation.pbtxt", restore);
        scratch.write("mark_for_compilation.pbtxt", restore);
        scratch.write("before_mark_for_compilation_1.pbtxt", tinyGraph);
        scratch.write("mark_for_compilation_2.pbtxt", tinyGraph);
        scratch.write("mark_for_compilation_annotated_2.pbtxt", tinyGraph);
        scratch.write("before_mark_for_compilation_3.pbtxt", "node { name: 'cut");
        const auto model = readModel(scratch.path());
        QCOMPARE(model->graphs.size(), 4U);
        QCOMPARE(model->graphs[0].label, "before_mark_for_compilation_1");
        QCOMPARE(model->graphs[0].recordedLabel, "mark_for_compilation_2");
        QCOMPARE(noticeCodes(model->graphs[0]), "partly-read several-graphs");
    }

    void warnsOfImperfections_data() {
        QTest::addColumn<QByteArray>("text");
        const auto row = [](const char* codes, const char* text) { QTest::newRow(codes) << QByteArray(text); };
        row("unknown-op", "node { name: 'a' op: 'Mine' } node { name: 'b' op: 'Mine' }");
        row("missing-input", "node { name: 'a' op: 'NoOp' input: '^gone' }");
        row("missing-attribute", "node { name: 'a' op: 'Neg' }");
        row("removed-op", "node { name: 'a' op: 'BatchFFT' }");
        row("old-producer", "node { name: 'a' op: 'NoOp' } versions { producer: 9 }");
        row("newer-producer", "node { name: 'a' op: 'NoOp' } versions { producer: 9000 }");
        row("unknown-fields", "future: 1\nnode { name: 'a' op: 'NoOp' }");
        row("stripped-default-attrs",
            "meta_info_def { stripped_default_attrs: true } graph_def { node { name: 'a' op: 'NoOp' } }");
    }
    void warnsOfImperfections() {
        QFETCH(QByteArray, text);
        const Scratch scratch;
        QCOMPARE(noticeCodes(readModel(scratch.write("graph", text.toStdString()))->graphs[0]),
                 QTest::currentDataTag());
    }

    void learnsCustomOps() {
        const Scratch scratch;
        const std::string ops = "op { name: 'Mine' output_arg { name: 'y' type: DT_FLOAT } is_stateful: true }";
        const std::string graph = "node { name: 'a' op: 'Mine' }";
        for (const std::string& list : {ops, binaryOf(ops, "OpList")}) {
            const auto model = parseModel(graph, {.opsFile = scratch.write("ops", list)});
            QVERIFY(model->graphs[0].graph[NodeId(0)].def->isStateful && model->graphs[0].unknownOps.empty());
        }
        const auto model = readModel(
            scratch.write("meta", concat("meta_info_def { stripped_op_list {", ops, "} } graph_def {", graph, "}")));
        QVERIFY(model->graphs[0].graph[NodeId(0)].def->isStateful);
        QCOMPARE(model->graphs[0].unknownOps, std::vector{"Mine"s});
        VERIFY_CONTAINS(fileErrorOf([&] { parseModel(graph, {scratch.write("ops", tinyGraph)}); }), "not an OpList");
    }

    void namesWhatIsNotOurs_data() {
        QTest::addColumn<QByteArray>("bytes");
        const auto row = [](const char* cause, const std::string& bytes) {
            QTest::newRow(cause) << QByteArray::fromStdString(bytes);
        };
        const std::string binary = binaryOf(tinyGraph);
        row("the file is empty", "");
        row("empty but for spaces and comments", "\n# nothing\n");
        row("holds no graph", "versions { producer: 30 }");
        row("the GraphDef is truncated", binary.substr(0, binary.size() - 3));
        row("the SavedModel is truncated", readFile(fixture("saved_model/saved_model.pb")).substr(0, 200));
        row("the GraphDef is damaged", binary + "\7\7");
        row("gzip data is truncated", gzip(tinyGraph).substr(0, 40));
        row("Keras model (.keras)", "PK\3\4\24\0metadata.json{\"keras_version\": \"3\"}"s);
        row("zip archive; unpack it", "PK\3\4\24\0model/saved_model.pb"s);
        row("Keras model (.h5)", "\x89HDF\r\n\x1a\n");
        row("TFLite", "\x1c\0\0\0TFL3\0\0"s);
        row("ONNX", "\x08\x07\x12\x07pytorch\x3a\x80\x7f\x0a\x01");
        row("tar archive", gzip(std::string(257, '\0') + "ustar"));
        row("git lfs pull", "version https://git-lfs.github.com/spec/v1\noid sha256:00\n");
        row("HTML page", "\n\n<!DOCTYPE html>\n<html lang=en>");
        row("pass it with --ops", "op {\n name: 'Mine' }");
        row("line 1, column 1: this is not a TensorFlow graph", "Dear reader,");
        row("or its start is damaged", "\1\2\3\4");
    }
    void namesWhatIsNotOurs() {
        QFETCH(QByteArray, bytes);
        const Scratch scratch;
        const fs::path path = scratch.write("model.pb", bytes.toStdString());
        const std::string error = readingError(path);
        VERIFY_CONTAINS(error, QTest::currentDataTag());
        QVERIFY(error.starts_with(path.string() + ": ") && error.find('\n') == std::string::npos);
    }

    void namesMissingFilesAndEmptyFolders() {
        const Scratch scratch;
        VERIFY_CONTAINS(readingError(scratch.path() / "gone.pb"), "gone.pb: no such file");
        VERIFY_CONTAINS(readingError(scratch.path()), "this folder holds no graph");
        VERIFY_CONTAINS(readingError("/dev/zero"), "not a regular file");
    }
};
JITSCOPE_TEST(ReadModelTest);

} // namespace jitscope::test

#include "read_model_test.moc"
