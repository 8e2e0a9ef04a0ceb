#include "engine/formats/disk/files.h"
#include "engine/formats/npy.h"
#include "engine/graph/basics/text.h"
#include "engine/predict/prediction.h"
#include "engine/runtime/examination.h"
#include "tests/runtime/support.h"

#include <cmath>

namespace jitscope::test {
namespace {

using runtime::Examination, runtime::Feeds, runtime::FeedSources, runtime::Input, runtime::Output, runtime::Session,
    runtime::SessionOptions, runtime::Trial;

Project fetching(const std::vector<std::string>& tensors) {
    Project project;
    for (const std::string& tensor : tensors) {
        project.settings.entry.fetches.push_back({.tensor = tensor});
    }
    return project;
}

Trial trialOf(std::shared_ptr<const Model> model, Project project = {}, FeedSources sources = {}) {
    return {std::move(model), std::make_shared<const Project>(std::move(project)), std::move(sources)};
}

WrittenId nodeEnding(const WrittenGraph& written, std::string_view end) {
    for (const WrittenId id : written.graph.ids()) {
        if (written.graph[id].name.ends_with(end)) {
            return id;
        }
    }
    throw std::logic_error(concat("no node ends with ", end));
}

} // namespace

class SessionTest : public QObject {
    Q_OBJECT

    static void compareSteps(Session& session, const Feeds& feeds, const std::string& folder) {
        const Feeds expected = readNpz(fixture(folder + "/expected.npz"));
        for (int step = 0; step < 3; ++step) {
            const std::vector<Output> outputs = session.step(feeds);
            QCOMPARE(outputs.size(), 2U);
            for (const auto& [name, value] : outputs) {
                const Tensor& wanted = expected.at(concat(name, '_', step));
                COMPARE_TEXT(value.describe(), wanted.describe());
                for (std::int64_t i = 0; i < value.size(); ++i) {
                    QVERIFY2(std::abs(value.numberAt(i) - wanted.numberAt(i)) < 1e-5, show({value, wanted}).c_str());
                }
            }
        }
    }

private slots:
    void aSavedModelKeepsItsStateBetweenSteps() {
        for (const Loader loader : {Loader::Function, Loader::Session}) {
            for (const bool optimize : {false, true}) {
                Project project;
                project.settings.entry.loader = loader;
                Session session(readModel(fixture("tf2")), project, {.optimize = optimize});
                compareSteps(
                    session,
                    runtime::gatherFeeds(session.inputs(), {.files = {{"words", fixture("tf2/words.npy")}}}).feeds,
                    "tf2");
            }
        }
    }

    void capturesGetTheVariablesOfThePythonObjects() {
        for (const bool optimize : {false, true}) {
            Session session(readModel(fixture("keras")), {}, {.optimize = optimize});
            compareSteps(session,
                         runtime::gatherFeeds(session.inputs(), {.files = {{"x", fixture("keras/x.npy")}}}).feeds,
                         "keras");
        }
    }

    void aSessionGetsOnlyWhatTheSaverRestores() {
        Project project;
        project.settings.entry.loader = Loader::Session;
        Session session(readModel(fixture("keras")), project);
        VERIFY_FAILS(session.step({{"x", Tensor::zeros(DataType::Float32, {1, 2})}}), "has no value");
    }

    void aMetaGraphIsRestoredFromItsCheckpoint() {
        Session session(readModel(fixture("tf1/model.meta")), fetching({"y", "count"}));
        compareSteps(session, runtime::gatherFeeds(session.inputs(), {.files = {{"x:0", fixture("tf1/x.npy")}}}).feeds,
                     "tf1");
    }

    void initNodesRunBeforeRunNodes() {
        Sketch s;
        const Endpoint v = s.variable("v", Literal::ofFloats(Shape::scalar(), {1}));
        s.initializer();
        s.add("AssignAddVariableOp", {v, s.input("amount")}, "add");
        s.op("Identity", {s.read(v)}, "result");
        Session session(s.model(), fetching({"result"}), {.initNodes = {"init"}, .runNodes = {"add"}});
        for (int step = 0; step < 2; ++step) {
            COMPARE_TEXT(show(session.step({{"amount", Tensor::scalar(4.0F)}})[0].value), "float32 [] 5");
        }
        COMPARE_TEXT(show(Session(s.model(), fetching({"result"}), {.initializeVariables = true}).step({})[0].value),
                     "float32 [] 1");
        VERIFY_FAILS(Session(s.model(), fetching({"result"})).step({}), "the variable 'v' has no value");
    }

    void foldedConstantsAreComputed() {
        Sketch s;
        const Endpoint root = s.op("Sqrt", {s.constant(Literal::ofFloats(Shape::of({2}), {4, 9}))});
        s.op("Mul", {s.op("AddV2", {s.input(), root}), s.op("Neg", {root})}, "y");
        Session session(s.model(), fetching({"y"}));
        QCOMPARE(session.computeNodeCount(), 2U);
        COMPARE_TEXT(show(session.step({{"x", floats({1})}})[0].value), "float32 [2] -6 -12");
    }

    void aWrongFeedNamesBothTypesAndShapes() {
        Session session(readModel(fixture("tf1/model.meta")), fetching({"y"}));
        VERIFY_FAILS(session.step({{"x", floats({1, 2})}}),
                     "the input 'x' needs float32 [?,4], but was given float32 [2]");
        VERIFY_FAILS(session.step({{"x", Tensor::zeros(DataType::Float64, {1, 4})}}), "but was given float64 [1,4]");
        VERIFY_FAILS(session.step({}), "the input 'x' needs a value");
        VERIFY_FAILS(findInput(session.inputs(), "z"), "there is no input 'z'; the inputs are: x");
    }

    void generatedInputsFollowTheSeed() {
        const Input input{.name = "x", .type = DataType::Float32, .shape = Shape::of({-1, 3})};
        COMPARE_TEXT(generateFeed(input, 1).describe(), "float32 [1,3]");
        COMPARE_TEXT(show(generateFeed(input, 1)), show(generateFeed(input, 1)));
        QVERIFY(show(generateFeed(input, 1)) != show(generateFeed(input, 2)));
        const auto generated = [&](const char* shape) {
            return runtime::gatherFeeds({&input, 1}, {.shapes = {{"x", runtime::parseShape(shape)}}}).feeds["x"];
        };
        COMPARE_TEXT(generated("5x3").describe(), "float32 [5,3]");
        VERIFY_FAILS(generated("5,4"), "needs float32 [?,3]");
        VERIFY_FAILS(generated("5,-1"), "is not a shape");
        for (const DataType type :
             {DataType::BFloat16, DataType::Complex64, DataType::UInt8, DataType::Bool, DataType::String}) {
            QVERIFY(runtime::generateFeed({.type = type}, 0).type() == type);
        }
    }

    void aModelReadsOnlyInsideItsFolder() {
        const TemporaryFolder outside;
        const std::filesystem::path folder = outside.path() / "model";
        std::filesystem::create_directory(folder);
        writeFile(outside.path() / "private.txt", "private");
        writeFile(outside.path() / "model-notes.txt", "private");
        writeFile(folder / "own.txt", "own");
        std::filesystem::create_symlink(outside.path() / "private.txt", folder / "link.txt");
        writeFile(folder / "graph.pbtxt", R"(
            node { name: "path" op: "Placeholder" attr { key: "dtype" value { type: DT_STRING } } }
            node { name: "read" op: "ReadFile" input: "path" }
            node { name: "print" op: "PrintV2" input: "path" attr { key: "output_stream" value { s: "file:log.txt" } } }
            node { name: "restore" op: "RestoreV2" input: ["path", "path", "path"] attr { key: "dtypes" value { list { type: DT_FLOAT } } } })");
        const auto model = readModel(folder / "graph.pbtxt");
        const auto run = [&](const std::string& fetch, const std::string& path, const SessionOptions& options = {}) {
            return Session(model, fetching({fetch}), options).step({{"path", Tensor::scalar(path)}})[0].value;
        };
        COMPARE_TEXT(run("read", "own.txt").item<std::string>(), "own");
        for (const std::string& path : {std::string("../private.txt"), std::string("../model-notes.txt"),
                                        std::string("link.txt"), (outside.path() / "private.txt").string()}) {
            VERIFY_FAILS(run("read", path), "only inside its own folder");
        }
        VERIFY_FAILS(run("restore", fixture("tf1/model").string()), "only inside its own folder");
        VERIFY_FAILS(run("read", "own.txt", {.runNodes = {"print"}}), "may not write a file");
    }

    void anExaminationHasTheValueAndTimeOfNodesInsideCalls() {
        const Trial trial = trialOf(readModel(fixture("tf2")), {}, {.files = {{"words", fixture("tf2/words.npy")}}});
        const Examination result = examine(trial);
        QVERIFY(!result.failure && !result.values->firstNonFinite());
        COMPARE_TEXT(show(result.outputs[0].value), "int64 [3] 2 3 0");
        const WrittenId squashed = nodeEnding(*result.written, "/squashed");
        const Tensor value = result.values->outputsOf(squashed)[0];
        QVERIFY(std::abs(value.numberAt(0) - std::tanh(1.0)) < 1e-6);
        QVERIFY(result.profile->seconds()[squashed] > 0);
        const WrittenId call = result.written->enclosingCall(squashed);
        COMPARE_TEXT(show(result.values->outputsOf(call)[0]), show(value));
        COMPARE_TEXT(show(replayFor(call, trial, result.feeds)[0]), show(value));
    }

    void theFirstNanIsFoundEvenWhenTheRunFails() {
        Sketch s;
        const Endpoint masked = s.op("Maximum", {s.input(), s.number(-INFINITY)});
        const Endpoint root = s.op("Sqrt", {s.op("Sub", {masked, s.number(2)})}, "root");
        const Endpoint check =
            s.op("CheckNumerics", {s.op("Exp", {root})}, "check", {{"message", AttrValue::ofString("")}});
        const Examination result = examine(trialOf(s.model(), fetching({"check"})));
        QVERIFY(result.values->firstNonFinite()->node == root.node);
        QVERIFY(result.failure->node == check.node);
    }

    void unseededRandomOpsFollowTheSessionSeed() {
        Sketch s;
        s.op("RandomUniform", {s.op("Pack", {s.integer(4)})}, "r", {{"dtype", AttrValue::ofType(DataType::Float32)}});
        const auto draw = [&](std::uint64_t seed) {
            return show(Session(s.model(), fetching({"r"}), {.seed = seed}).step({})[0].value);
        };
        COMPARE_TEXT(draw(1), draw(1));
        QVERIFY(draw(1) != draw(2));
    }
};

JITSCOPE_TEST(SessionTest);

} // namespace jitscope::test

#include "session_test.moc"
