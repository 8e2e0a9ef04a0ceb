#include "tests/support/test.h"
#include "ui/layout/arrangement.h"
#include "ui/layout/layered_layout.h"
#include "ui/layout/springs.h"

#include <QLineF>
#include <QRectF>

#include <random>

namespace jitscope::test {
namespace {

LayoutGraph graphOf(std::size_t count, std::vector<LayoutEdge> edges) {
    return {.nodes = std::vector(count, LayoutNode{.size = {80, 30}}), .edges = std::move(edges)};
}

LayoutGraph randomGraph(std::mt19937& random) {
    LayoutGraph graph;
    for (std::size_t node = 0, count = 1 + random() % 70; node < count; ++node) {
        const bool isBig = random() % 12 == 0;
        const std::size_t width = 60 + random() % (isBig ? 600 : 90);
        graph.nodes.push_back({.size = QSizeF(double(width), double(28 + random() % (isBig ? 400 : 20)))});
        for (std::size_t inputs = node == 0 ? 0 : random() % 4; inputs > 0; --inputs) {
            const std::size_t other = node - 1 - random() % std::min<std::size_t>(node, 6);
            graph.edges.push_back(random() % 10 == 0 ? LayoutEdge{node, other} : LayoutEdge{other, node});
        }
    }
    return graph;
}

std::vector<QPointF> pointsOn(const Route& route) {
    std::vector<QPointF> points{route.front()};
    for (std::size_t start = 0; start + 3 < route.size(); start += 3) {
        for (int step = 1; step <= 9; ++step) {
            points.push_back(pointOnCurve(route, start, step / 9.0));
        }
    }
    return points;
}

int crossingsOf(const Layout& layout) {
    std::vector<std::pair<const Route*, QLineF>> lines;
    int crossings = 0;
    for (const Route& route : layout.routes) {
        const std::vector<QPointF> points = pointsOn(route);
        for (std::size_t i = 1; i < points.size(); ++i) {
            const QLineF line(points[i - 1], points[i]);
            for (const auto& [owner, other] : lines) {
                crossings += owner != &route && line.intersects(other) == QLineF::BoundedIntersection ? 1 : 0;
            }
            lines.emplace_back(&route, line);
        }
    }
    return crossings;
}

std::int64_t costOf(const std::vector<Spring>& springs, const std::vector<std::int64_t>& positions) {
    std::int64_t cost = 0;
    for (const Spring& spring : springs) {
        const std::int64_t stretch = positions[spring.to] - positions[spring.from] - spring.length;
        cost += stretch > 0 ? stretch * spring.pull : -stretch * spring.push;
    }
    return cost;
}

/// By trying every position within 6 of the first point for three others.
Rest restByTrial(const std::vector<Spring>& springs) {
    std::int64_t least = std::numeric_limits<std::int64_t>::max();
    Rest rest;
    for (int code = 0; code < 13 * 13 * 13; ++code) {
        const std::vector<std::int64_t> positions{0, code % 13 - 6, code / 13 % 13 - 6, code / 169 - 6};
        const std::int64_t cost = costOf(springs, positions);
        if (cost < least) {
            least = cost;
            rest = {positions, positions};
        }
        for (std::size_t i = 0; i < positions.size() && cost == least; ++i) {
            rest.earliest[i] = std::min(rest.earliest[i], positions[i]);
            rest.latest[i] = std::max(rest.latest[i], positions[i]);
        }
    }
    return rest;
}

QRectF rectOf(const LayoutGraph& graph, const Layout& layout, std::size_t node) {
    QRectF rect(QPointF(), graph.nodes[node].size);
    rect.moveCenter(layout.centres[node]);
    return rect;
}

/// Empty for a layout in which no boxes overlap and every edge joins its two without running through any.
QString faultOf(const LayoutGraph& graph, const Layout& layout) {
    const auto near = [](const QRectF& rect) { return rect.adjusted(-3, -3, 3, 3); };
    for (std::size_t a = 0; a < graph.nodes.size(); ++a) {
        if (!near(QRectF(QPointF(), layout.size)).contains(rectOf(graph, layout, a))) {
            return QString("node %1 is outside").arg(a);
        }
        for (std::size_t b = 0; b < a; ++b) {
            if (near(rectOf(graph, layout, a)).intersects(rectOf(graph, layout, b))) {
                return QString("nodes %1 and %2 overlap").arg(a).arg(b);
            }
        }
    }
    for (std::size_t i = 0; i < graph.edges.size(); ++i) {
        const Route& route = layout.routes[i];
        if (route.size() % 3 != 1 || !near(rectOf(graph, layout, graph.edges[i].from)).contains(route.front()) ||
            !near(rectOf(graph, layout, graph.edges[i].to)).contains(route.back())) {
            return QString("edge %1 misses its nodes").arg(i);
        }
        for (const QPointF point : pointsOn(route)) {
            for (std::size_t node = 0; node < graph.nodes.size(); ++node) {
                if (rectOf(graph, layout, node).adjusted(1, 1, -1, -1).contains(point)) {
                    return QString("edge %1 runs through node %2").arg(i).arg(node);
                }
            }
        }
    }
    return {};
}

} // namespace

class LayoutTest : public QObject {
    Q_OBJECT

private slots:
    void springsRestWhereTrialFindsThemCheapest() {
        std::mt19937 random(3);
        const auto below = [&](unsigned limit) { return std::int64_t(random() % limit); };
        for (int round = 0; round < 200; ++round) {
            std::vector<Spring> springs;
            for (std::size_t to = 1; to < 4; ++to) {
                springs.push_back({to - 1, to, below(3), 1 + below(2), 1 + below(2)});
                springs.push_back({random() % to, to, below(3), below(3) == 0 ? Spring::rigid : below(3), below(3)});
            }
            const Rest rest = relax(4, springs, 0);
            const Rest expected = restByTrial(springs);
            QCOMPARE(rest.earliest, expected.earliest);
            QCOMPARE(rest.latest, expected.latest);
        }
    }

    void randomGraphsComeOutSound() {
        std::mt19937 random(7);
        LayoutCache cache;
        for (int round = 0; round < 40; ++round) {
            const LayoutGraph graph = randomGraph(random);
            QCOMPARE(faultOf(graph, arrange(graph, 1.6, cache)), "");
        }
    }

    void earlierLayoutsChangeNothing() {
        std::mt19937 random(11);
        LayoutCache used;
        for (int round = 0; round < 10; ++round) {
            LayoutGraph graph = randomGraph(random);
            arrange(graph, 1.6, used);
            graph.nodes.front().size += QSizeF(0.5, 0.5);
            LayoutCache fresh;
            const Layout expected = arrange(graph, 1.6, fresh);
            const Layout layout = arrange(graph, 1.6, used);
            QVERIFY(layout.centres == expected.centres && layout.routes == expected.routes);
        }
    }

    void nestedBranchesDoNotCross() {
        std::mt19937 random(5);
        for (int round = 0; round < 20; ++round) {
            // Each step puts a node into an edge, or beside it.
            std::vector<LayoutEdge> edges{{0, 1}};
            for (std::size_t node = 2; node < 24; ++node) {
                const std::size_t index = random() % edges.size();
                const LayoutEdge edge = edges[index];
                edges.insert(edges.end(), {{edge.from, node}, {node, edge.to}});
                if (random() % 3 > 0) {
                    edges.erase(edges.begin() + std::ptrdiff_t(index));
                }
            }
            QCOMPARE(crossingsOf(layeredLayout(graphOf(24, edges))), 0);
        }
        QCOMPARE(crossingsOf(layeredLayout(graphOf(4, {{0, 2}, {0, 3}, {1, 2}, {1, 3}}))), 1);
    }

    void forkIsCentredAndChainIsStraight() {
        const std::vector<QPointF> fork = layeredLayout(graphOf(4, {{0, 1}, {0, 2}, {1, 3}, {2, 3}})).centres;
        QCOMPARE(fork[0].x(), (fork[1].x() + fork[2].x()) / 2);
        QCOMPARE(fork[3].x(), fork[0].x());
        const Layout skip = layeredLayout(graphOf(4, {{0, 1}, {1, 2}, {2, 3}, {0, 3}}));
        for (const QPointF centre : skip.centres) {
            QCOMPARE(centre.x(), skip.centres.front().x());
        }
    }

    void longChainWrapsIntoColumns() {
        LayoutGraph graph{.nodes = std::vector(200, LayoutNode{.size = {120, 40}})};
        for (std::size_t node = 1; node < graph.nodes.size(); ++node) {
            graph.edges.push_back({node - 1, node});
        }
        LayoutCache cache;
        const Layout layout = arrange(graph, 1.6, cache);
        QCOMPARE(faultOf(graph, layout), "");
        QVERIFY(layout.size.width() > layout.size.height() && layout.size.width() < 2 * layout.size.height());
    }

    void tangleWithTooManyLongEdgesStillJoinsItsNodes() {
        std::mt19937 random(9);
        LayoutGraph graph = graphOf(700, {});
        for (std::size_t node = 1; node < graph.nodes.size(); ++node) {
            graph.edges.insert(graph.edges.end(), {{node - 1, node}, {random() % node, node}, {random() % node, node}});
        }
        const Layout layout = layeredLayout(graph);
        for (std::size_t i = 0; i < graph.edges.size(); ++i) {
            QCOMPARE(layout.routes[i].front().y(), rectOf(graph, layout, graph.edges[i].from).bottom());
            QCOMPARE(layout.routes[i].back().y(), rectOf(graph, layout, graph.edges[i].to).top());
        }
    }

    void canBeCancelled() {
        std::stop_source stop;
        stop.request_stop();
        QVERIFY_THROWS_EXCEPTION(Cancelled, layeredLayout(graphOf(2, {{0, 1}}), {.stop = stop.get_token()}));
    }
};

JITSCOPE_TEST(LayoutTest);

} // namespace jitscope::test

#include "layout_test.moc"
