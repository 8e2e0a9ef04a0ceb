#include "engine/graph/basics/text.h"
#include "engine/graph/structure/fanout.h"
#include "engine/runtime/session.h"
#include "engine/scopes/edits.h"
#include "tests/predict/predict_support.h"
#include "tests/support/test.h"

#include <random>

namespace jitscope::test {
namespace {

/// Writes graphs that are dense in the patterns that the rewrites look for. Every tensor broadcasts to [3,3].
class GraphWriter {
public:
    explicit GraphWriter(unsigned seed) : m_random(seed) {}

    Graph write() {
        addNodes(m_builder, "x=<3,3>; row=<3>; any=<?,3>; other=<?,3>; swap=[1,0]; flat=[9]; square=[3,3]; axis=0");
        m_tensors = {"x", "row", "any", "other"};
        for (int i = 0, count = 6 + below(20); i < count; ++i) {
            addStep(concat('n', i));
        }
        return m_builder.graph();
    }

private:
    int below(std::size_t limit) { return static_cast<int>(m_random() % limit); }
    std::string oneOf(const std::vector<std::string>& choices) {
        return choices[static_cast<std::size_t>(below(choices.size()))];
    }
    /// Mostly the newest, which makes chains.
    std::string tensor() { return below(3) > 0 ? m_tensors.back() : oneOf(m_tensors); }

    /// In `text`, @ stands for the step's name, $ and % for tensors, and # for a new constant.
    void add(const std::string& name, std::string_view text) {
        std::string nodes =
            concat(name, "c=", oneOf({"0.0", "1.0", "2.0", "-0.5", "1.0<3>", "0.0<3,3>", "~<3>", "~<3,3>"}), ';');
        const std::map<char, std::string> parts{
            {'@', name}, {'$', tensor()}, {'%', oneOf(m_tensors)}, {'#', name + 'c'}};
        for (const char letter : text) {
            nodes += parts.contains(letter) ? parts.at(letter) : std::string(1, letter);
        }
        addNodes(m_builder, nodes);
        m_tensors.push_back(name);
    }

    void addControlFlow(const std::string& name) {
        const Endpoint input{m_builder.graph().find(tensor())};
        const FunctionRef scale =
            addFunction(m_builder, name + "_scale", "a", "c=0.5; d=3.0; m=Mul(a,c); n=Sub(d,m)", "n");
        const FunctionRef wave = addFunction(m_builder, name + "_wave", "a", "s=Sin(a); t=Tanh(s)", "t");
        if (const int kind = below(3); kind == 0) {
            m_builder.call(scale, {input}, name);
        } else if (kind == 1) {
            const std::string left = oneOf({"0.0", "2.0", "Max(row,axis)"});
            const Endpoint test = addNodes(
                m_builder, concat(name, "l=", left, ';', name, "r=0.6;", name, "p=Less(", name, "l,", name, "r)"));
            m_builder.cond(test, scale, wave, {input}, name);
        } else {
            const FunctionRef test = addFunction(m_builder, name + "_test", "a i", "n=3.0; p=Less(i,n)", "p");
            const FunctionRef body =
                addFunction(m_builder, name + "_body", "a i", "one=1.0; j=AddV2(i,one); s=Mul(a,j); b=Cos(s)", "b j");
            m_builder.whileLoop(test, body, {input, addNodes(m_builder, name + "i=0.0")}, name);
        }
        m_tensors.push_back(name);
    }

    void addStep(const std::string& name) {
        const std::string binary = oneOf({"AddV2", "AddV2", "Sub", "Mul", "Mul"});
        const std::string whole = "@w=BroadcastTo($,square);";
        switch (below(8)) {
        case 0:
        case 1:
            return add(name, "@=" + binary + oneOf({"($,#)", "(#,$)"}));
        case 2:
        case 3:
            return add(name, "@=" + binary + oneOf({"($,%)", "(%,$)", "($,$)", "($,%,^x)"}));
        case 4:
            return add(
                name,
                "@=" + oneOf({"Neg", "Neg", "Tanh", "Sin", "Abs", "Relu", "Identity", "StopGradient", "ZerosLike"}) +
                    oneOf({"($)", "($)", "($,^%)"}));
        case 5:
            return add(name, whole + oneOf({"@m=MatMul(@w,x); @b=BiasAdd(@m,row); @=Relu(@b)",
                                            "@t=Transpose(@w,swap); @=MatMul(x,@t)",
                                            "@t=Transpose(@w,swap); @=Transpose(@t,swap)",
                                            "@f=Reshape(@w,flat); @t=Tanh(@f); @=Reshape(@t,square)",
                                            "@t=Tanh(@w); @=Max(@t,axis)"}));
        case 6:
            return add(name, oneOf({"@d=4.0; @=RealDiv($,@d)", "@t=Tanh($); @e=3.0; @=Pow(@t,@e)",
                                    "@d=Sub($,%); @t=Square(@d); @=Tanh(@t)", "@k=Cos(#); @=Sub(@k,$)",
                                    "@s=Shape($); @=Reshape($,@s)",
                                    ("@s=Shape($); @t=Shape(%); @g=BroadcastGradientArgs(@s,@t); @u=Mul($,%); "
                                     "@v=Sum(@u,@g); @=Reshape(@v,@s)")}));
        default:
            return addControlFlow(name);
        }
    }

    std::mt19937 m_random;
    GraphBuilder m_builder;
    std::vector<std::string> m_tensors;
};

std::vector<runtime::Output> run(const std::shared_ptr<const Model>& model, Loader loader, bool optimize) {
    runtime::Session session(model, {.settings = {.entry = {.loader = loader}}}, {.optimize = optimize});
    runtime::Feeds feeds;
    for (runtime::Input input : session.inputs()) {
        // The two dynamic inputs differ in size, so that a rewrite which takes them to be alike is caught.
        std::ranges::replace(input.shape.dims, Shape::unknownDim, input.name == "any" ? 3 : 1);
        feeds[input.name] = runtime::generateFeed(input, 1);
    }
    return session.step(feeds);
}

void damage(Graph& graph, std::mt19937& random) {
    const auto anyNode = [&] { return NodeId(random() % graph.size()); };
    const NodeId id = anyNode();
    std::vector<Endpoint>& inputs = graph[id].inputs;
    const Endpoint wild{anyNode(), static_cast<int>(random() % 3)};
    switch (random() % 6) {
    case 0:
        return inputs.resize(random() % 4);
    case 1:
        return inputs.push_back(wild);
    case 2:
        return graph[id].controlInputs.push_back(anyNode());
    case 3:
        return graph.setOp(id, graph[anyNode()].op);
    case 4:
        graph[id].attrs = graph[anyNode()].attrs;
        return;
    default:
        inputs.assign(inputs.size(), random() % 2 == 0 ? wild : Endpoint());
    }
}

bool isConsistent(const Prediction& prediction) {
    const auto exists = [&](NodeId id) { return id.index() < prediction.graph.size(); };
    bool holds = prediction.fates.size() == prediction.painting.painted->graph.size();
    for (const Node& node : prediction.graph) {
        holds = holds && prediction.fates.contains(node.origin.written);
        forEachProducer(node, [&](NodeId producer) { holds = holds && exists(producer); });
    }
    for (const Fate& fate : prediction.fates) {
        const bool needsNode = fate.kind == Fate::Kind::Clustered || fate.kind == Fate::Kind::LeftOut ||
                               fate.kind == Fate::Kind::Fused || fate.kind == Fate::Kind::Merged;
        holds = holds && (fate.node ? exists(fate.node) : !needsNode);
    }
    return holds;
}

void editScopes(Project& project, const WrittenGraph& written, std::mt19937& random) {
    std::vector<WrittenId> nodes(1 + (random() % 6));
    std::ranges::generate(nodes, [&] { return WrittenId(random() % written.graph.size()); });
    const ScopeId scope =
        project.scopes.empty() ? addScope(project) : project.scopes[random() % project.scopes.size()].id;
    switch (random() % 12) {
    case 0:
        return paintNodes(project, written, nodes, addScope(project, {}, random() % 2 == 0 ? scope : ScopeId()));
    case 1:
        return eraseNodes(project, written, nodes);
    case 2:
        return overrideNodes(project, written, nodes, random() % 2 == 0);
    case 3:
        return recolourScope(project, scope, concat("#10203", random() % 10));
    case 4:
        return renameScope(project, scope, concat("name", random()));
    case 5:
        return setCompileOps(project, scope, random() % 2 == 0 ? "False" : "True");
    case 6:
        return setOpCompiled(project, written.graph[nodes[0]].op.name(), random() % 2 == 0);
    case 7:
        return static_cast<void>(makeRegion(project, written, std::span(nodes).first(1)));
    case 8:
        return removeScope(project, scope);
    default:
        return paintNodes(project, written, nodes, scope);
    }
}

void editSettings(Settings& settings, std::mt19937& random) {
    const bool isOn = random() % 2 == 0;
    switch (random() % 12) {
    case 0:
        settings.rules = isOn ? Rules::Legacy : Rules::Current;
        return;
    case 1:
        settings.target = isOn ? Target::Gpu : Target::Cpu;
        return;
    case 2:
        settings.onednn = isOn;
        return;
    case 3:
        settings.entry.loader = isOn ? Loader::Session : Loader::Function;
        return;
    case 4:
        settings.passes =
            isOn ? Passes::all() : Passes::parse(random() % 2 == 0 ? "lower,mark" : "lower,optimize,mark");
        return;
    case 5:
        settings.disabledOptimizers = isOn ? std::set<std::string>{"constant_folding"} : std::set<std::string>();
        return;
    case 6:
        settings.preservePaint = isOn;
        return;
    case 7:
        settings.mixedPrecision = isOn;
        return;
    case 8:
        settings.showRecordedClusters = !settings.showRecordedClusters && isOn;
        return;
    default:
        settings.xlaFlags =
            concat(isOn ? Settings::autoClusteringFlags : "", " --tf_xla_min_cluster_size=", 1 + (random() % 8));
    }
}

/// All that a prediction answers, line by line.
std::string answersOf(const Prediction& prediction) {
    std::string text = concat(*prediction.settings.xlaFlags, ' ', prediction.settings.disabledOptimizers.size(), '\n');
    for (const Graph* graph :
         std::to_array<const Graph*>({&prediction.painting.painted->graph, &prediction.graph, &prediction.folded})) {
        for (const Node& node : *graph) {
            text += concat(node.name, '=', FunctionRef{node.op.name(), node.attrs}.key(), node.device, ' ',
                           node.origin.written.value(), node.origin.rewrite.name);
            forEachProducer(node, [&](NodeId producer) { text += concat(' ', producer.value()); });
            text += '\n';
        }
    }
    for (const Paint& paint : prediction.painting.paints) {
        text += concat(paint.scope.value(), ' ', static_cast<int>(paint.rule), '\n');
    }
    for (const Fate& fate : prediction.fates) {
        text += concat(static_cast<int>(fate.kind), ' ', fate.node.value(), ' ', fate.cluster.value(), fate.reason.name,
                       '\n');
    }
    for (const auto id : prediction.graph.ids()) {
        text += concat(prediction.clustering.clusterOf[id].value(), prediction.clustering.reasonOf[id].name, '\n');
    }
    for (const Notice& notice : prediction.notices) {
        text += concat(notice.message, '\n');
    }
    return text + (prediction.failure ? prediction.failure->message : "");
}

/// JITSCOPE_SEEDS asks for a longer search.
unsigned seedCount() { return static_cast<unsigned>(std::max(150, qEnvironmentVariableIntValue("JITSCOPE_SEEDS"))); }

} // namespace

class PropertiesTest : public QObject {
    Q_OBJECT

private slots:
    void rewritesKeepTheValues() {
        for (unsigned seed = 0; seed < seedCount(); ++seed) {
            const auto model = modelOf(GraphWriter(seed).write());
            const Loader loader = seed % 3 == 0 ? Loader::Session : Loader::Function;
            const std::vector<runtime::Output> expected = run(model, loader, false);
            const std::vector<runtime::Output> actual = run(model, loader, true);
            QCOMPARE(actual.size(), expected.size());
            for (std::size_t i = 0; i < expected.size(); ++i) {
                const std::string where = concat("seed ", seed, ", node ", expected[i].name);
                QVERIFY2(actual[i].value.describe() == expected[i].value.describe(), where.c_str());
                for (std::int64_t k = 0; k < expected[i].value.size(); ++k) {
                    const double wanted = expected[i].value.numberAt(k);
                    QVERIFY2(std::abs(actual[i].value.numberAt(k) - wanted) <= 1e-3 * (1 + std::abs(wanted)),
                             where.c_str());
                }
            }
        }
    }

    void damagedGraphsGetAConsistentAnswer() {
        for (unsigned seed = 0; seed < 2 * seedCount(); ++seed) {
            Graph graph = GraphWriter(seed).write();
            std::mt19937 random(seed);
            for (unsigned i = 0; i < seed % 5; ++i) {
                damage(graph, random);
            }
            const Project project{
                .settings = {.onednn = seed % 7 == 0,
                             .target = seed % 11 == 0 ? Target::Gpu : Target::Cpu,
                             .entry = {.loader = seed % 2 == 0 ? Loader::Session : Loader::Function}}};
            QVERIFY2(isConsistent(*predict(modelOf(std::move(graph)), project)), concat("seed ", seed).c_str());
        }
    }

    void reuseChangesNoAnswer() {
        int sharedGraphs = 0;
        int clusteredAgain = 0;
        int plumbed = 0;
        for (unsigned seed = 0; seed < seedCount(); ++seed) {
            std::mt19937 random(seed);
            const auto model = modelOf(GraphWriter(seed).write());
            auto last = predict(model, {});
            for (int step = 0; step < 16; ++step) {
                Project project = last->project;
                if (random() % 2 == 0) {
                    editScopes(project, *last->written, random);
                } else {
                    editSettings(project.settings, random);
                }
                const auto next = predict(model, project, {}, last.get());
                sharedGraphs += &next->graph == &last->graph ? 1 : 0;
                clusteredAgain += &next->graph != &last->graph && &next->folded == &last->folded ? 1 : 0;
                plumbed += next->rounds.size() > 1 ? 1 : 0;
                // What is shared has to outlive the prediction that made it.
                last = next;
                QVERIFY2(answersOf(*next) == answersOf(*predict(model, project)),
                         concat("seed ", seed, ", step ", step).c_str());
            }
        }
        QVERIFY(sharedGraphs > 0 && clusteredAgain > 0 && plumbed > 0);
    }

    /// Work that is quadratic in depth or fan-out would not end, and recursion would overflow the stack.
    void longChainsAndWideNodes() {
        constexpr int length = 30'000;
        GraphBuilder builder;
        Endpoint last = addNodes(builder, "c=2.0; x=<2>");
        std::vector<NodeId> steps;
        for (int i = 0; i < length; ++i) {
            last = i % 2 == 0 ? builder.op("Identity", {last}) : builder.op("Maximum", {last, {NodeId(0)}});
            steps.push_back(last.node);
        }
        const auto waiting = builder.controlDependencies(steps);
        builder.op("Softmax", {last}, "y");
        const auto prediction = predict(modelOf(builder.graph()), projectFor());
        QCOMPARE(std::ranges::count(prediction->graph, OpType(ops::Maximum), &Node::op), length / 2);
        QVERIFY(prediction->graph[prediction->graph.find("y")].controlInputs.empty());
    }
};

JITSCOPE_TEST(PropertiesTest);

} // namespace jitscope::test

#include "properties_test.moc"
