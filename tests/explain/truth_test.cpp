#include "engine/explain/figures/cluster_table.h"
#include "engine/explain/findings/catalog.h"
#include "engine/explain/questions/why.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/structure/fanout.h"
#include "tests/explain/explain_support.h"
#include "tests/support/test.h"

#include <random>

namespace jitscope::test {
namespace {

/// Random models of stages, uncompilable ops, fusions, scopes, variables, calls and branches.
class ModelMaker {
public:
    explicit ModelMaker(int seed) : m_random(static_cast<unsigned>(seed)) {}

    std::shared_ptr<const Model> model() {
        GraphBuilder builder;
        const Endpoint open = builder.placeholder("open", DataType::Float32, Shape::of({-1, 4}));
        grow(builder, {matrix(builder), open}, builder.placeholder("p", DataType::Bool, Shape::scalar()), 0);
        return modelOf(builder);
    }

    Project project() {
        const std::array switches{"", "--tf_xla_auto_jit=2", "--tf_xla_auto_jit=fusible --tf_xla_cpu_global_jit"};
        const std::array limits{"", "", " --tf_xla_max_cluster_size=6", " --tf_xla_min_cluster_size=9",
                                " --tf_xla_clustering_fuel=12"};
        const std::size_t choice = below(6);
        Project project =
            projectWith(concat(choice < 3 ? switches.at(choice) : Settings::autoClusteringFlags, limits.at(below(5))));
        project.excludedOps = below(4) == 0 ? std::set<std::string>{"Minimum"} : std::set<std::string>();
        project.settings.rules = below(8) == 0 ? Rules::Legacy : Rules::Current;
        return project;
    }

private:
    std::size_t below(std::size_t limit) { return m_random() % limit; }

    FunctionRef function(GraphBuilder& builder, int depth) {
        return builder.defineFunction(concat('f', m_functions++), {{"x"}, {"p", DataType::Bool}},
                                      [&](GraphBuilder& inner, std::span<const Endpoint> args) {
                                          return std::vector{grow(inner, {args[0]}, args[1], depth + 1)};
                                      });
    }

    Endpoint grow(GraphBuilder& builder, std::vector<Endpoint> values, Endpoint flag, int depth) {
        for (std::size_t steps = depth == 0 ? 14 : 3; steps > 0; --steps) {
            const Endpoint input = values.back();
            const Endpoint other = values[below(values.size())];
            const std::size_t kind = below(depth < 2 ? 12 : 7);
            if (kind < 2) {
                values.push_back(stage(builder, input, "stage"));
            } else if (kind < 4) {
                values.push_back(builder.op("Mul", {input, other}));
            } else if (kind < 6) {
                values.push_back(builder.op(kind == 4 ? "BesselJ0" : "RandomShuffle", {input}));
            } else if (kind == 6) {
                const auto scope = builder.jitScope(below(3) > 0);
                values.push_back(stage(builder, other, "scoped"));
            } else if (kind == 7) {
                values.push_back({builder.call(function(builder, depth), {input, flag})});
            } else if (kind == 8) {
                const FunctionRef thenBranch = function(builder, depth);
                values.push_back({builder.cond(flag, thenBranch, function(builder, depth), {input, flag})});
            } else if (kind < 11 && depth == 0) {
                values.push_back(denseLayer(builder, input, "dense"));
            } else if (depth == 0) {
                const Endpoint variable = builder.variable("v", Literal::ofFloats(Shape::of({4, 4}), {0}));
                const NodeId write = builder.add("AssignVariableOp", {variable, input});
                const auto after = builder.controlDependencies({&write, 1});
                values.push_back(builder.op("Mul", {builder.read(variable), other}));
            }
        }
        return builder.op("Softmax", {values.back()});
    }

    std::mt19937 m_random;
    int m_functions = 0;
};

bool hasEdge(const Graph& graph, NodeId from, NodeId to) {
    bool found = false;
    forEachProducer(graph[to], [&](NodeId producer) {
        // Declustering may have moved the edge to a copy of its producer.
        found |= producer == from || graph[producer].name == graph[from].name + "/declustered";
    });
    return found;
}

/// A cycle may also pass through a group or a loop as a whole.
bool isRewrittenPath(const Prediction& prediction, std::span<const RewrittenId> path) {
    const IdVector<RewrittenId, GroupId>& groupOf = prediction.clustering.groupOf;
    return std::ranges::adjacent_find(path, [&](RewrittenId from, RewrittenId to) {
               const bool spansLoop =
                   prediction.graph[from].is(OpFamily::Enter) && prediction.graph[to].is(OpFamily::Exit);
               return !hasEdge(prediction.graph, from, to) && !(groupOf[from] && groupOf[from] == groupOf[to]) &&
                      !spansLoop;
           }) == path.end();
}

/// A value enters a body at an argument and leaves it at a result.
bool isWrittenPath(const WrittenGraph& written, std::span<const WrittenId> path) {
    return std::ranges::adjacent_find(path, [&](WrittenId from, WrittenId to) {
               const WrittenId call = written.enclosingCall(to);
               const bool enters = written.graph[to].is(OpFamily::Arg) && call && hasEdge(written.graph, from, call);
               const bool leaves = written.graph[from].is(OpFamily::Retval) && written.enclosingCall(from) == to;
               return !hasEdge(written.graph, from, to) && !enters && !leaves;
           }) == path.end();
}

void verifyFinding(const Prediction& prediction, const Finding& finding) {
    QVERIFY2(findCode(finding.code.name), finding.message.c_str());
    QVERIFY2(finding.message.find("{op}") == std::string::npos && finding.message.ends_with('.'),
             finding.message.c_str());
    QVERIFY2(isRewrittenPath(prediction, finding.rewrittenPath), finding.message.c_str());
    if (finding.code == Code{"would-create-cycle"}) {
        const auto groupAt = [&](RewrittenId id) { return prediction.clustering.groupOf[id]; };
        const std::vector<RewrittenId>& path = finding.rewrittenPath;
        QVERIFY2(std::ranges::any_of(path,
                                     [&](RewrittenId id) {
                                         return groupAt(id) != groupAt(path.front()) &&
                                                groupAt(id) != groupAt(path.back());
                                     }),
                 finding.message.c_str());
    }
}

void verifyExplanations(const Analysis& analysis) {
    const Prediction& prediction = *analysis.prediction;
    for (const Finding& finding : analysis.findings) {
        verifyFinding(prediction, finding);
        for (const Fix& fix : finding.fixes) {
            QVERIFY2(fix.promised && *fix.promised == afterFix(analysis, fix)->summary, fix.label.c_str());
        }
    }
    for (const RewrittenId id : prediction.graph.ids()) {
        const Code reason = prediction.clustering.reasonOf[id];
        QVERIFY(prediction.clustering.clusterOf[id] ? !reason : findCode(reason.name) != nullptr);
        verifyFinding(prediction, explainRewrittenNode(prediction, id));
    }
    const std::size_t count = prediction.fates.size();
    for (const WrittenId id : prediction.fates.ids()) {
        verifyFinding(prediction, explainNode(prediction, id));
        const WrittenId other((id.index() * 7 + 3) % count);
        const Finding pair = explainApart(prediction, id, other);
        verifyFinding(prediction, pair);
        if (prediction.fates[id].cluster) {
            QCOMPARE(pair.code == codes::compiledTogether,
                     prediction.fates[id].cluster == prediction.fates[other].cluster);
        }
    }
    for (const ClusterRow& row : clusterTable(prediction, analysis.shapes)) {
        for (const CompilationKey& key : row.keys) {
            QVERIFY(isRewrittenPath(prediction, key.rewrittenPath));
            QVERIFY(prediction.clustering.clusterOf[key.rewrittenPath.back()] == row.id);
        }
        const WrittenId member = prediction.graph[prediction.clustering.clusters[row.id].nodes.back()].origin.written;
        for (const Finding& finding : member ? explainBoundary(prediction, member) : std::vector<Finding>()) {
            verifyFinding(prediction, finding);
        }
    }
}

/// Hands an integer through random ops, calls, branches and loops to a Range.
class ConstantProgram {
public:
    ConstantProgram(int seed, bool isRandom) : m_random(static_cast<unsigned>(seed)), m_isRandom(isRandom) {}

    std::shared_ptr<const Model> model() {
        GraphBuilder builder;
        const FunctionRef function = define(builder, [&](GraphBuilder& inner, Endpoint n) {
            use(inner, m_isRandom ? randomInteger(inner, n, "source") : n, 3);
            return n;
        });
        compiledCall(builder, function, {builder.placeholder("source", DataType::Int32, Shape::scalar())});
        return modelOf(builder);
    }

private:
    FunctionRef define(GraphBuilder& builder, const std::function<Endpoint(GraphBuilder&, Endpoint)>& body) {
        return builder.defineFunction(
            concat('f', m_functions++), {{"n", DataType::Int32}},
            [&](GraphBuilder& inner, std::span<const Endpoint> args) { return std::vector{body(inner, args[0])}; });
    }

    Endpoint transform(GraphBuilder& builder, Endpoint value, int depth) {
        const auto deeper = [&](GraphBuilder& inner, Endpoint n) { return transform(inner, n, depth - 1); };
        const auto kind = depth > 0 ? m_random() % 3 : 0;
        if (kind == 1) {
            return {builder.call(define(builder, deeper), {value})};
        }
        if (kind == 2) {
            const FunctionRef thenBranch = define(builder, deeper);
            return {builder.cond(builder.op("Less", {value, value}), thenBranch, define(builder, deeper), {value})};
        }
        return builder.op("Maximum", {value, integer(builder, 1)});
    }

    void use(GraphBuilder& builder, Endpoint value, int depth) {
        value = transform(builder, value, 2);
        if (depth == 0 || m_random() % 4 == 0) {
            builder.op("Range", {integer(builder, 0), value, integer(builder, 1)}, "sink");
            return;
        }
        const FunctionRef more =
            define(builder, [](GraphBuilder& inner, Endpoint n) { return inner.op("Less", {n, n}); });
        const FunctionRef body = define(builder, [&](GraphBuilder& inner, Endpoint n) {
            use(inner, n, depth - 1);
            return inner.op("Identity", {n});
        });
        // As in a loop that was traced with jit_compile=True.
        const auto traced = builder.attrScope("_xla_propagate_compile_time_consts", AttrValue::ofBool(true));
        builder.whileLoop(more, body, {value});
    }

    std::mt19937 m_random;
    bool m_isRandom;
    int m_functions = 0;
};

void addSeeds(int count) {
    QTest::addColumn<int>("seed");
    for (int seed = 0; seed < count; ++seed) {
        QTest::addRow("%d", seed) << seed;
    }
}

} // namespace

class TruthTest : public QObject {
    Q_OBJECT

private slots:
    void ofRandomModels_data() { addSeeds(150); }
    void ofRandomModels() {
        QFETCH(int, seed);
        ModelMaker maker(seed);
        const auto model = maker.model();
        const auto analysis = measureGains(*analyse(model, maker.project()));
        QVERIFY(!analysis->prediction->failure);
        QVERIFY(analysis->findings.size() <= 20);
        verifyExplanations(*analysis);
    }

    /// These have loops, several devices and every kind of refusal.
    void ofStoredGraphs_data() {
        QTest::addColumn<QString>("path");
        for (const auto& entry : std::filesystem::directory_iterator(sourcePath("tests/cluster/cases/random"))) {
            if (entry.path().extension() != ".json") {
                QTest::newRow(entry.path().filename().c_str()) << QString(entry.path().c_str());
            }
        }
    }
    void ofStoredGraphs() {
        QFETCH(QString, path);
        Project project = projectWith();
        project.settings.passes = Passes{.mark = true, .decluster = true};
        verifyExplanations(*measureGains(*analyse(readModel(path.toStdString()), project)));
    }

    void ofConstantPaths_data() { addSeeds(100); }
    void ofConstantPaths() {
        QFETCH(int, seed);
        const bool isRandom = seed % 2 == 0;
        const auto analysis = analyse(ConstantProgram(seed, isRandom).model(), {});
        QCOMPARE(analysis->blockerCount(), isRandom ? 1U : 0U);
        const std::vector<WrittenId>& path =
            findingOf(analysis->findings, isRandom ? "not-a-constant" : "will-recompile").path;
        const WrittenGraph& painted = *analysis->prediction->painting.painted;
        QCOMPARE(painted.localName(path.front()), "source");
        QCOMPARE(painted.localName(path.back()), "sink");
        QVERIFY(isWrittenPath(painted, path));
    }
};

JITSCOPE_TEST(TruthTest);

} // namespace jitscope::test

#include "truth_test.moc"
