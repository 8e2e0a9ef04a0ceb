#include "ui/layout/arrangement.h"

#include "ui/layout/ranking.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace jitscope {
namespace {

/// Anything shorter fits on a screen as it is.
constexpr double minColumnHeight = 400;
/// A cut may have one lane, and another for each stretch of this length in the whole.
constexpr double heightPerLane = 600;
constexpr std::size_t maxLanes = 12;
constexpr double gutterWidth = 44;
constexpr double laneGap = 6;
constexpr QSizeF portSize(1, 1);

void append(Route& route, const Route& more, QPointF shift) {
    if (route.empty()) {
        route.push_back(more.front() + shift);
    }
    for (std::size_t i = 1; i < more.size(); ++i) {
        route.push_back(more[i] + shift);
    }
}

/// The column of each node of a connected graph.
std::vector<std::size_t> chooseColumns(const LayoutGraph& graph, double aspect) {
    std::vector<std::size_t> ranks = rankNodes(graph.nodes.size(), graph.edges);
    const std::size_t rows = std::ranges::max(ranks) + 1;
    std::vector<double> heights(rows);
    double area = 0;
    for (std::size_t node = 0; node < ranks.size(); ++node) {
        const QSizeF size = graph.nodes[node].size;
        heights[ranks[node]] = std::max(heights[ranks[node]], size.height() + rankGap);
        area += (size.width() + nodeGap) * (size.height() + rankGap);
    }
    const double height = std::accumulate(heights.begin(), heights.end(), 0.0);
    const double width = 1.25 * area / height + gutterWidth;
    const double target = std::max({std::sqrt(height * width / aspect), minColumnHeight, std::ranges::max(heights)});

    const std::vector<std::size_t> crossings = countCrossings(rows, ranks, graph.edges);
    std::vector<std::size_t> cuts = chooseCuts(heights, crossings, std::size_t(std::lround(height / target - 0.1)));
    const std::size_t lanes = std::min(1 + std::size_t(height / heightPerLane), maxLanes);
    std::erase_if(cuts, [&](std::size_t cut) { return crossings[cut] > lanes; });
    for (std::size_t& rank : ranks) {
        rank = std::size_t(std::ranges::upper_bound(cuts, rank) - cuts.begin());
    }
    return ranks;
}

/// A connected graph in columns. An edge to a later column leaves through a port at the bottom of its own, climbs the
/// gutter in its source's lane, and enters through a port at the top.
class Columns {
public:
    Columns(const LayoutGraph& graph, std::vector<std::size_t> columnOf)
        : m_graph(graph), m_columnOf(std::move(columnOf)), m_columns(std::ranges::max(m_columnOf) + 1) {
        for (std::size_t node = 0; node < graph.nodes.size(); ++node) {
            m_local.push_back(m_columns[m_columnOf[node]].add(graph.nodes[node]));
        }
        for (const LayoutEdge& edge : graph.edges) {
            addEdge(edge);
        }
    }

    Layout layOut(LayoutCache& cache, const Job& job) {
        double left = 0;
        for (Column& column : m_columns) {
            column.layout = cache.layOut(column.graph, job);
            // The first column has no row of ports above it.
            column.shift = {left, column.entries.empty() ? portSize.height() + rankGap : 0};
            left += column.layout->size.width() + gutterWidth + laneGap * double(column.exits.size());
        }
        Layout layout;
        for (std::size_t node = 0; node < m_graph.nodes.size(); ++node) {
            const Column& column = m_columns[m_columnOf[node]];
            layout.centres.push_back(column.layout->centres[m_local[node]] + column.shift);
        }
        for (std::size_t edge = 0; edge < m_graph.edges.size(); ++edge) {
            layout.routes.push_back(route(edge));
        }
        normalise(layout, m_graph);
        return layout;
    }

private:
    struct Column {
        LayoutGraph graph;
        /// By the source in the whole graph: the edge to its exit port, and its entry port.
        std::map<std::size_t, std::size_t> exits;
        std::map<std::size_t, std::size_t> entries;
        std::shared_ptr<const Layout> layout;
        QPointF shift;

        std::size_t add(const LayoutNode& node) {
            graph.nodes.push_back(node);
            return graph.nodes.size() - 1;
        }
        std::size_t join(std::size_t from, std::size_t to) {
            graph.edges.push_back({from, to});
            return graph.edges.size() - 1;
        }
    };

    void addEdge(const LayoutEdge& edge) {
        Column& source = m_columns[m_columnOf[edge.from]];
        Column& target = m_columns[m_columnOf[edge.to]];
        std::size_t from = m_local[edge.from];
        if (&source != &target) {
            if (!source.exits.contains(edge.from)) {
                source.exits[edge.from] = source.join(from, source.add({portSize, LayoutNode::Pin::Bottom}));
            }
            if (!target.entries.contains(edge.from)) {
                target.entries[edge.from] = target.add({portSize, LayoutNode::Pin::Top});
            }
            from = target.entries[edge.from];
        }
        m_lastLeg.push_back(target.join(from, m_local[edge.to]));
    }

    [[nodiscard]] Route route(std::size_t index) const {
        const LayoutEdge& edge = m_graph.edges[index];
        const Column& source = m_columns[m_columnOf[edge.from]];
        const Column& target = m_columns[m_columnOf[edge.to]];
        const Route& lastLeg = target.layout->routes[m_lastLeg[index]];
        Route route;
        if (&source != &target) {
            append(route, source.layout->routes[source.exits.at(edge.from)], source.shift);
            const QPointF exit = route.back();
            const QPointF entry = lastLeg.front() + target.shift;
            // Exits further right take the inner lanes, so that lanes do not cross on the way out.
            const double lane = laneGap * double(std::ranges::count_if(source.exits, [&](const auto& other) {
                                    return source.layout->routes[other.second].back().x() + source.shift.x() > exit.x();
                                }));
            const double bottom = source.shift.y() + source.layout->size.height() + laneGap + lane;
            const double gutter = source.shift.x() + source.layout->size.width() + gutterWidth / 2 + lane;
            const double top = -laneGap * double(source.exits.size()) + lane;
            extendAround(route, {{exit.x(), bottom}, {gutter, bottom}, {gutter, top}, {entry.x(), top}}, entry);
        }
        append(route, lastLeg, target.shift);
        return route;
    }

    const LayoutGraph& m_graph;
    std::vector<std::size_t> m_columnOf;
    std::vector<Column> m_columns;
    std::vector<std::size_t> m_local;
    std::vector<std::size_t> m_lastLeg;
};

Layout layOutConnected(const LayoutGraph& graph, double aspect, LayoutCache& cache, const Job& job) {
    if (graph.nodes.size() == 1) {
        const QSizeF size = graph.nodes.front().size;
        return {.size = size, .centres = {{size.width() / 2, size.height() / 2}}};
    }
    return Columns(graph, chooseColumns(graph, aspect)).layOut(cache, job);
}

/// Fills shelves of one width from left to right. Short parts stack up beside a tall one.
std::vector<QPointF> fillShelves(const std::vector<Layout>& parts, std::span<const std::size_t> order, double width,
                                 QSizeF& used) {
    std::vector<QPointF> corners(parts.size());
    used = {0, 0};
    double shelfTop = 0;
    double stackLeft = 0;
    double stackRight = -nodeGap;
    double stackBottom = 0;
    for (const std::size_t index : order) {
        const QSizeF size = parts[index].size;
        if (stackBottom + nodeGap + size.height() <= used.height()) {
            corners[index] = {stackLeft, stackBottom + nodeGap};
        } else {
            if (stackRight > 0 && stackRight + nodeGap + size.width() > width) {
                shelfTop = used.height() + nodeGap;
                stackRight = -nodeGap;
            }
            stackLeft = stackRight + nodeGap;
            corners[index] = {stackLeft, shelfTop};
        }
        stackRight = std::max(stackRight, stackLeft + size.width());
        stackBottom = corners[index].y() + size.height();
        used = used.expandedTo({stackRight, stackBottom});
    }
    return corners;
}

/// The top left corner of each part, for the shelf width at which the whole shows largest.
std::vector<QPointF> pack(const std::vector<Layout>& parts, double aspect) {
    std::vector<std::size_t> order(parts.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t index) { return parts[index].size.height(); });
    double area = 0;
    for (const Layout& part : parts) {
        area += (part.size.width() + nodeGap) * (part.size.height() + nodeGap);
    }
    std::vector<QPointF> best;
    double bestExtent = 0;
    for (const double stretch : {1.0, 1.15, 1.3, 1.5, 1.8}) {
        QSizeF used;
        std::vector<QPointF> corners = fillShelves(parts, order, std::sqrt(area * aspect) * stretch, used);
        const double extent = std::max(used.width(), used.height() * aspect);
        if (best.empty() || extent < bestExtent) {
            best = std::move(corners);
            bestExtent = extent;
        }
    }
    return best;
}

} // namespace

Layout arrange(LayoutGraph graph, double aspect, LayoutCache& cache, const Job& job) {
    const std::vector<bool> turned = breakCycles(graph.nodes.size(), graph.edges);
    const Components components = findComponents(graph.nodes.size(), graph.edges);
    std::vector<LayoutGraph> pieces(components.count);
    std::vector<std::size_t> localNodes;
    std::vector<std::size_t> localEdges;
    for (std::size_t node = 0; node < graph.nodes.size(); ++node) {
        LayoutGraph& piece = pieces[components.of[node]];
        localNodes.push_back(piece.nodes.size());
        piece.nodes.push_back(graph.nodes[node]);
    }
    for (const LayoutEdge& edge : graph.edges) {
        LayoutGraph& piece = pieces[components.of[edge.from]];
        localEdges.push_back(piece.edges.size());
        piece.edges.push_back({localNodes[edge.from], localNodes[edge.to]});
    }
    std::vector<Layout> parts;
    parts.reserve(pieces.size());
    for (const LayoutGraph& piece : pieces) {
        parts.push_back(layOutConnected(piece, aspect, cache, job));
    }

    const std::vector<QPointF> corners = pack(parts, aspect);
    Layout layout{.routes = std::vector<Route>(graph.edges.size())};
    for (std::size_t node = 0; node < graph.nodes.size(); ++node) {
        const std::size_t part = components.of[node];
        layout.centres.push_back(parts[part].centres[localNodes[node]] + corners[part]);
    }
    for (std::size_t edge = 0; edge < graph.edges.size(); ++edge) {
        const std::size_t part = components.of[graph.edges[edge].from];
        append(layout.routes[edge], parts[part].routes[localEdges[edge]], corners[part]);
        if (turned[edge]) {
            std::ranges::reverse(layout.routes[edge]);
        }
    }
    normalise(layout, graph);
    return layout;
}

} // namespace jitscope
