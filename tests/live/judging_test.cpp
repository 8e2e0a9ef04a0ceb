#include "engine/formats/wire/fields.h"
#include "engine/graph/basics/text.h"
#include "engine/live/judging/compiling.h"
#include "engine/live/judging/live_clusters.h"
#include "engine/live/judging/node_times.h"
#include "engine/live/judging/results.h"
#include "engine/live/judging/speed.h"
#include "tests/live/models.h"

#include "engine/formats/disk/files.h"
#include "engine/live/judging/dumped_graphs.h"
#include "engine/live/judging/profiled_run.h"
#include <random>

namespace jitscope::test {
namespace {

using live::Answer;
using live::compareAnswers;
using live::Compiling;
using live::defaultTolerance;
using live::Gain;
using live::LiveClusters;
using live::nameOf;
using live::NodeTimes;
using live::ProfiledRun;
using live::Results;
using live::StepProfile;
using live::TrialRecord;
using live::Values;
using live::withoutXla;

Tensor floats(const std::vector<float>& values) {
    Tensor tensor(DataType::Float32, {std::ssize(values)});
    std::ranges::copy(values, tensor.mutableData<float>());
    return tensor;
}

Results compared(const Answer& answer, const Answer& reference) {
    return compareAnswers({&answer, 1}, {&reference, 1}, defaultTolerance);
}
Results compared(const Tensor& value, const Tensor& reference) {
    return compared(Answer{.outputs = {{"y", value}}}, Answer{.outputs = {{"y", reference}}});
}

/// One compilation of 100 ms for each request with a 1.
Compiling compilingOf(const std::vector<int>& sizes, const std::vector<int>& compiles) {
    TrialRecord record;
    for (const int count : compiles) {
        record.firstPass.push_back({1.0 + (100 * count), 100.0 * count, std::size_t(count)});
    }
    return Compiling::of(record, *requestsOf(sizes));
}

std::string message(const std::vector<std::pair<int, std::variant<std::uint64_t, std::string>>>& fields) {
    std::string bytes;
    for (const auto& [number, value] : fields) {
        value.index() == 0 ? wire::appendNumber(bytes, number, wire::Type::Varint, std::get<0>(value))
                           : wire::appendDelimited(bytes, number, std::get<1>(value));
    }
    return bytes;
}
std::string nameEntry(std::uint64_t id, const std::string& name) {
    return message({{1, id}, {2, message({{2, name}})}});
}

} // namespace

class JudgingTest : public QObject {
    Q_OBJECT
private slots:
    void aGainWithinTheNoiseIsNoGain() {
        const std::vector<double> reference(9, 10);
        const auto verdict = [&](const std::vector<double>& steps) {
            return std::string(nameOf(Gain::of(steps, reference).verdict()));
        };
        COMPARE_TEXT(verdict({8, 8, 8, 8, 8}), "faster");
        COMPARE_TEXT(verdict({8, 8, 8, 8}), "cannot-tell");
        COMPARE_TEXT(verdict({8, 8, 8, 8, 11}), "within-noise");
        COMPARE_TEXT(verdict({8, 8, 8, 8, 8, 8, 8, 8, 50}), "faster");
        COMPARE_TEXT(verdict(std::vector(9, 9.9)), "within-noise");
        COMPARE_TEXT(Gain::of(std::vector(5, 77.0), reference).describe(), "7.7 times as slow");
    }

    void equalSetUpsRarelyDiffer() {
        std::mt19937 random(7); // NOLINT(cert-msc32-c,cert-msc51-cpp)
        std::lognormal_distribution noise(0.0, 0.3);
        int claims = 0;
        for (int experiment = 0; experiment < 1000; ++experiment) {
            std::array<std::vector<double>, 2> sides;
            for (int round = 0; round < 5 + (experiment % 20); ++round) {
                const double drift = noise(random);
                std::ranges::for_each(sides, [&](auto& side) { side.push_back(drift * noise(random)); });
            }
            claims += Gain::of(sides[0], sides[1]).verdict() == Gain::Verdict::Faster ? 1 : 0;
        }
        QVERIFY2(claims <= 50, std::to_string(claims).c_str());
    }

    void resultsAreRelativeToTheReference() {
        QCOMPARE(compared(floats({1, -1.5}), floats({1, -1})).error, 0.25);
        COMPARE_TEXT(compared(floats({1, -1.5}), floats({1, -1})).describe(),
                     "different: 'y': element 1 is -1.5 instead of -1");
        COMPARE_TEXT(compared(floats({NAN, 1}), floats({NAN, 1})).describe(), "the same, exactly");
        QVERIFY(compared(floats({1.0001F, 0.0001F}), floats({1, 0})).verdict == Results::Verdict::Same);
        for (const Results& results :
             {compared(floats({2e-8F}), floats({1e-8F})), compared(floats({4}), floats({NAN})),
              compared(floats({-1e9F, 1}), floats({-1e9F, 2})), compared(floats({1}), floats({1, 1})),
              compared(Tensor::scalar(1000001), Tensor::scalar(1000000))}) {
            QVERIFY(results.verdict == Results::Verdict::Different);
        }
    }

    void outputsThatProveNothingCannotTell() {
        VERIFY_CONTAINS(compared(floats({NAN}), floats({NAN})).describe(), "cannot tell: 'y' is all NaN");
        VERIFY_CONTAINS(compared(floats({INFINITY}), floats({INFINITY})).describe(),
                        "cannot tell: 'y' is all infinite");
        VERIFY_CONTAINS(compared(floats({}), floats({})).describe(), "cannot tell: the entry gives no values");
    }

    void errorsAndVariablesAreResultsToo() {
        const Values loss{{"loss", floats({1})}};
        COMPARE_TEXT(compared(Answer{.outputs = loss}, Answer{.failure = "out of range"}).reason,
                     "an error is lost: out of range");
        QVERIFY(compared(Answer{.failure = "range"}, Answer{.failure = "range"}).verdict == Results::Verdict::Same);
        COMPARE_TEXT(compared(Answer{.failure = "no kernel"}, Answer{.failure = "range"}).reason,
                     "it fails: no kernel");
        VERIFY_CONTAINS(compared({.outputs = loss, .variables = {{"w", floats({2})}}},
                                 {.outputs = loss, .variables = {{"w", floats({3})}}})
                            .reason,
                        "the variable 'w'");
        VERIFY_CONTAINS(compared({.outputs = loss}, {.outputs = loss, .variables = {{"w", floats({3})}}}).reason,
                        "only one side");
    }

    void aSmallUpdateIsJudgedByItsOwnSize() {
        const auto after = [](float weight, float unmoved) {
            return Answer{.variables = {{"w", floats({weight, 2 * weight})}, {"b", floats({unmoved})}},
                          .variablesBefore = {{"w", floats({1, 2})}, {"b", floats({0})}}};
        };
        VERIFY_CONTAINS(compared(after(1.00003F, 0), after(1.00001F, 0)).reason,
                        "the update of the variable 'w' is off by");
        QVERIFY(compared(after(1.0000101F, 1e-9F), after(1.00001F, -1e-9F)).verdict == Results::Verdict::Same);
    }

    void compilationsToComeFollowTheSizesSeenOnce() {
        const Compiling buckets = compilingOf({1, 1, 2, 1, 2, 3, 3}, {1, 0, 1, 0, 0, 1, 0});
        QCOMPARE(buckets.nextRequestMilliseconds, 0.0);
        QCOMPARE(buckets.paidAfter(2), 150U);
        QCOMPARE(buckets.paidAfter(0), std::nullopt);

        const Compiling tail = compilingOf({1, 1, 2, 1, 3}, {1, 0, 1, 0, 1});
        QCOMPARE(tail.nextRequestMilliseconds, 50.0);
        COMPARE_TEXT(tail.describe(), "3 compilations in 300 ms, and about 3 to come for new sizes");
        QCOMPARE(tail.paidAfter(2), 300U);

        const Compiling endless = compilingOf({1, 2, 3}, {1, 1, 1});
        QCOMPARE(endless.toCome, std::nullopt);
        QCOMPARE(endless.paidAfter(99), std::nullopt);

        // The lengths of texts are no sizes of the inputs.
        QCOMPARE(compilingOf({1, 1, 1, 1, 1, 1, 1, 1}, {1, 1, 1, 0, 0, 1, 0, 0}).nextRequestMilliseconds, 25.0);
    }

    void comparesClustersWhateverTheirNames() {
        const auto prediction = predictionOf("x; a=Neg(x); b=Exp(a); c=Tanh(b); d=Sin(c); e=Cos(d); y=Identity(e)");
        const auto formed = [&](std::initializer_list<std::string_view> clustered) {
            Graph graph = prediction->graph;
            for (const std::string_view name : clustered) {
                graph[graph.find(name)].attrs.set("_XlaCluster", AttrValue::ofString("cluster_9"));
            }
            return LiveClusters::of(*prediction, graph);
        };
        QVERIFY(formed({"a", "b", "c", "d", "e"}).areAsPredicted());
        const LiveClusters partly = formed({"a", "b", "c", "d"});
        QCOMPARE(partly.agreement, 0.6);
        QVERIFY(!partly.areAsPredicted());
        COMPARE_TEXT(partly.mismatches.at(0).node, "e");
        QCOMPARE(formed({}).agreement, 0.0);
        QCOMPARE(formed({}).mismatches.size(), 5U);
    }

    void aProfileSumsEachOpAndPrefersKernels() {
        const auto event = [](std::uint64_t kind, std::uint64_t milliseconds, const std::string& stat = {}) {
            return std::pair(4, message({{1, kind}, {3, milliseconds * 1'000'000'000}, {4, stat}}));
        };
        const std::string host = message({{2, "/host:CPU"},
                                          {4, nameEntry(1, "a/b:Neg")},
                                          {4, nameEntry(2, "Executor::Process")},
                                          {4, nameEntry(3, "c:MatMul")},
                                          {3, message({event(1, 2), event(2, 9), event(1, 3), event(3, 1)})}});
        const std::string gpu = message({{2, "/device:GPU:0"},
                                         {5, nameEntry(1, "tf_op")},
                                         {5, nameEntry(2, "c:MatMul")},
                                         {3, message({event(1, 7, message({{1, 1U}, {7, 2U}}))})}});
        const std::vector<ProfiledOp> found = parseProfile(message({{1, host}, {1, gpu}})).ops;
        QCOMPARE(found.size(), 2U);
        COMPARE_TEXT(found[0].node + ' ' + found[0].op, "a/b Neg");
        QCOMPARE(std::pair(found[0].milliseconds, found[0].runs), std::pair(5.0, 2.0));
        QCOMPARE(found[1].milliseconds, 7.0);
    }

    void readsAProfileThatTensorFlowWrote() {
        std::string found;
        for (const ProfiledOp& op : parseProfile(readFile(sourcePath("tests/live/fixtures/step.xplane.pb"))).ops) {
            found += op.node.starts_with("layer/") && op.milliseconds > 0
                         ? concat(op.node, ' ', op.op, ' ', int(op.runs), ';')
                         : "";
        }
        COMPARE_TEXT(found, "layer/Tanh Tanh 3;layer/matmul MatMul 3;");
    }

    void eachDumpFindsTheFunctionThatItIsOf() {
        const std::filesystem::path folder = sourcePath("tests/predict/live/recorded/whole_calls");
        const auto prediction = predict(readModel(folder / "saved_model.pb.gz"), {});
        std::vector<Graph> dumps;
        for (const char* file : {"function.in_2.pbtxt.gz", "function.pbtxt.gz", "function.in_1.pbtxt.gz"}) {
            dumps.push_back(readModel(folder / file)->graphs.front().graph);
        }
        const Graph joined = live::joinDumps(*prediction, dumps);
        for (const char* node :
             {"text/PartitionedCall/AsString", "variable/StatefulPartitionedCall/matmul", "text/Sin"}) {
            QVERIFY2(joined.find(concat("StatefulPartitionedCall/", node)), node);
        }
    }

    void aRunThatCompilesCountsAsCompilingOnly() {
        const Profile profile = parseProfile(readFile(sourcePath("tests/live/fixtures/serving.xplane.pb")));
        const auto prediction = predict(readModel(sourcePath("tests/live/fixtures/serving.pb.gz")), {});
        const ProfiledRun run = ProfiledRun::of(*prediction, profile);
        std::set<std::string> found;
        for (const ProfiledRun::Part& part : run.compiled) {
            found.insert(concat(part.name, " ran ", int(part.runs), " compiled ", part.compilations.size()));
            QVERIFY(!part.nodes.empty() && (part.milliseconds > 0) == (part.runs > 0));
        }
        // TensorFlow ran one of the seven requests op by op, and only then compiled the call by itself.
        COMPARE_TEXT(
            join(std::vector(found.begin(), found.end()), "; "),
            "PartitionedCall/PartitionedCall ran 0 compiled 1; cluster_0 ran 6 compiled 2; cluster_1 ran 6 compiled 2");
        COMPARE_TEXT(join(run.warnings, " "), "");
    }

    void theTimeBetweenOpsGoesToThoseThatRunOften() {
        const auto plain = withoutXla(*predictionOf("x; a=Neg(x); y=Exp(a)"), {});
        const std::vector<ProfiledOp> found{{"a", "Neg", 4, 1}, {"y", "Exp", 1, 9}, {"elsewhere", "Neg", 50, 1}};
        const NodeTimes times = StepProfile::of(*plain, found, 15).times;
        QCOMPARE(times[plain->written->graph.find("a")], 5.0);
        QCOMPARE(times[plain->written->graph.find("y")], 10.0);
    }
};
JITSCOPE_TEST(JudgingTest);

} // namespace jitscope::test

#include "judging_test.moc"
