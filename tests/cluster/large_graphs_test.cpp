#include "engine/cluster/cycle_graph.h"
#include "engine/graph/basics/text.h"
#include "tests/cluster/cluster_support.h"
#include "tests/support/test.h"

#include <algorithm>
#include <random>

namespace jitscope {
namespace {

using cluster::CycleGraph;
using cluster::Rank;
using cluster::VertexId;

constexpr std::string_view autoClustering = "--tf_xla_auto_jit=2 --tf_xla_cpu_global_jit";

/// A chain in which every link has an input and a consumer that cannot be clustered. Keeping TensorFlow's ranks on it
/// takes quadratic time.
std::string fringedChain(int links) {
    std::string text = "x0 = Placeholder() dtype=float32";
    for (int i = 1; i <= links; ++i) {
        text += concat("; u", i, " = Placeholder() dtype=float32; x", i, " = AddV2(x", i - 1, ", u", i, "); v", i,
                       " = BesselJ0(x", i, ')');
    }
    return text;
}

/// A chain on one GPU, each link of which also reads a group of its own that `supplier` describes.
std::string suppliedChain(int links, const std::function<std::string(int)>& supplier) {
    std::string text = "x0 = Placeholder() dtype=float32 @/device:GPU:0";
    for (int i = 1; i <= links; ++i) {
        text += concat("; u", i, " = ", supplier(i), "; x", i, " = AddV2(x", i - 1, ", u", i, ") @/device:GPU:0");
    }
    return text;
}

std::string sizesOf(const Clustering& clustering) {
    std::vector<std::string> sizes;
    for (const Cluster& each : clustering.clusters) {
        sizes.push_back(concat(each.nodes.size()));
    }
    return join(sizes, " ");
}

std::vector<VertexId> othersOf(std::span<const CycleGraph::Link> links) {
    std::vector<VertexId> others;
    std::ranges::transform(links, std::back_inserter(others), &CycleGraph::Link::other);
    return others;
}

CycleGraph randomCycleGraph(std::mt19937& random) {
    std::string text = "n0 = NoOp()";
    for (unsigned i = 1; i < 60; ++i) {
        text += concat("; n", i, " = NoOp(^n", random() % i, ", ^n", i - 1 - (random() % std::min(i, 5U)), ')');
    }
    const cluster::Topology topology(test::sketch(text));
    CycleGraph cycles(topology);
    for (const cluster::Edge& edge : topology.edges()) {
        static_cast<void>(cycles.addEdge(edge.from, edge.to));
    }
    return cycles;
}

} // namespace

/// The shortcuts that only large graphs take must not change an answer.
class LargeGraphsTest : public QObject {
    Q_OBJECT

private slots:
    /// The sizes are TensorFlow 2.19.1's, in the order of the clusters' first nodes.
    void clustersAsTensorFlow_data() {
        QTest::addColumn<QByteArray>("nodes");
        QTest::addColumn<QByteArray>("flags");
        QTest::addColumn<QByteArray>("sizes");
        const auto row = [](const char* name, const std::string& nodes, const char* sizes, const char* flags = "") {
            QTest::newRow(name) << QByteArray::fromStdString(nodes) << QByteArray(flags) << QByteArray(sizes);
        };
        const std::string chain = fringedChain(600);
        row("no merge after the main sweep", chain, "600");
        row("one merge after it", chain + "; end = NoOp(^x600)", "601");
        row("two merges that exclude each other", chain + "; first = NoOp(^x600); second = NoOp(^x599)", "601",
            "--tf_xla_max_cluster_size=601");
        row("a size limit", fringedChain(1500), "300 600 600", "--tf_xla_max_cluster_size=600");
        row("suppliers on the same GPU", suppliedChain(100, [](int) { return "Neg(x0) @/device:GPU:0"; }), "200");
        row("suppliers on the CPU", suppliedChain(100, [](int) { return "Neg(x0) @/device:CPU:0"; }), "200");
        row("one supplier on another GPU",
            suppliedChain(100, [](int i) { return concat("Neg(x0) @/device:GPU:", i == 20 ? 1 : 0); }), "38 161");
    }
    void clustersAsTensorFlow() {
        QFETCH(QByteArray, nodes);
        QFETCH(QByteArray, flags);
        QFETCH(QByteArray, sizes);
        GraphOf<RewrittenId> graph = test::sketch(nodes.toStdString());
        const Clustering result = clusterGraph(graph, test::optionsFor(concat(autoClustering, ' ', flags.data())));
        QCOMPARE(sizesOf(result), sizes.toStdString());
    }

    void looseRanksKeepTheLists() {
        for (unsigned seed = 0; seed < 40; ++seed) {
            std::mt19937 random(seed);
            CycleGraph exact = randomCycleGraph(random);
            CycleGraph loose = exact;
            loose.loosenRanks();
            for (int attempt = 0; attempt < 200; ++attempt) {
                const VertexId producer(2 + (random() % (exact.size() - 2)));
                const std::vector<VertexId> consumers = othersOf(exact.successors(producer));
                if (!consumers.empty()) {
                    const VertexId consumer = consumers[random() % consumers.size()];
                    QCOMPARE(loose.contract(producer, consumer), exact.contract(producer, consumer));
                }
            }
            for (const VertexId id : IdRange<VertexId>(exact.size())) {
                QCOMPARE(othersOf(loose.successors(id)), othersOf(exact.successors(id)));
                QCOMPARE(othersOf(loose.predecessors(id)), othersOf(exact.predecessors(id)));
                for (const CycleGraph::Link link : loose.successors(id)) {
                    QVERIFY(loose.rank(id) < loose.rank(link.other));
                }
            }
        }
    }

    /// Moving behind the vertex that moved last uses up the room there, again and again.
    void spacedRanksFollowTheOrder() {
        std::vector<VertexId> order = IdRange<VertexId>(300).toVector();
        cluster::PerVertex<Rank> ranks(order.size());
        cluster::SpacedRanks spaced(order, ranks);
        std::mt19937 random(1);
        VertexId anchor = order.back();
        for (int move = 0; move < 3000; ++move) {
            const VertexId moved = order[1 + (random() % (order.size() - 1))];
            if (moved == anchor) {
                continue;
            }
            spaced.moveBehind(anchor, {&moved, 1}, ranks);
            std::erase(order, moved);
            order.insert(std::ranges::find(order, anchor) + 1, moved);
            anchor = move % 500 < 250 ? moved : anchor;
            QCOMPARE(spaced.order(), order);
            const auto rankOf = [&](VertexId id) { return ranks[id]; };
            QVERIFY(std::ranges::adjacent_find(order, std::greater_equal(), rankOf) == order.end());
        }
    }
};
JITSCOPE_TEST(LargeGraphsTest);

} // namespace jitscope

#include "large_graphs_test.moc"
