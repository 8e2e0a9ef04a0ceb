#include "engine/analysis/cluster_picture.h"

#include "engine/analysis/html_text.h"
#include "engine/explain/facts/op_facts.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"
#include "engine/graph/structure/fanout.h"
#include "engine/graph/structure/signature.h"

#include <algorithm>
#include <set>

namespace jitscope {
namespace {

constexpr int columns = 8;
constexpr int boxWidth = 104;
constexpr int boxHeight = 36;
constexpr int gap = 20;
constexpr int mostLayers = 30 * columns;
constexpr int mostBoxesInLayer = 8;
constexpr std::size_t mostEdgesIntoBox = 4;

/// A cluster, a must-compile node, or the ops of one type that are left out at one depth.
struct Box {
    ClusterId cluster;
    bool mustCompile = false;
    std::string label;
    std::string firstName;
    std::size_t ops = 0;
    int layer = 0;
    int slot = 0;
    std::set<std::size_t> producers;
};

class Layering {
public:
    explicit Layering(const Prediction& prediction)
        : m_prediction(prediction), m_graph(prediction.graph), m_vertices(m_graph.size()) {
        for (const NodeId id : m_graph.ids()) {
            m_vertices[vertexOf(id)].ops += isComputeOp(m_graph[id]) ? 1 : 0;
            forEachProducer(m_graph[id], [&](NodeId producer) {
                if (vertexOf(producer) != vertexOf(id) && !m_graph[producer].is(OpFamily::NextIteration)) {
                    m_vertices[vertexOf(producer)].consumers.push_back(vertexOf(id));
                    ++m_vertices[vertexOf(id)].waiting;
                }
            });
        }
    }

    std::vector<Box> boxes() {
        std::vector<NodeId> ready;
        for (const NodeId id : m_graph.ids()) {
            if (vertexOf(id) == id && m_vertices[id].waiting == 0) {
                ready.push_back(id);
            }
        }
        for (std::size_t next = 0; next < ready.size(); ++next) {
            Vertex& vertex = m_vertices[ready[next]];
            if (vertex.ops > 0) {
                vertex.boxesBefore = {place(ready[next], vertex)};
                ++vertex.layer;
            }
            for (const NodeId id : vertex.consumers) {
                Vertex& consumer = m_vertices[id];
                consumer.layer = std::max(consumer.layer, vertex.layer);
                addProducers(consumer.boxesBefore, vertex.boxesBefore);
                if (--consumer.waiting == 0) {
                    ready.push_back(id);
                }
            }
        }
        return std::move(m_boxes);
    }

private:
    struct Vertex {
        std::size_t ops = 0;
        std::size_t waiting = 0;
        int layer = 0;
        std::vector<NodeId> consumers;
        std::set<std::size_t> boxesBefore;
    };

    static void addProducers(std::set<std::size_t>& producers, const std::set<std::size_t>& more) {
        producers.insert(more.begin(), more.end());
        while (producers.size() > mostEdgesIntoBox) {
            producers.erase(producers.begin());
        }
    }

    [[nodiscard]] NodeId vertexOf(NodeId id) const {
        const ClusterId cluster = m_prediction.clustering.clusterOf[id];
        return cluster ? m_prediction.clustering.clusters[cluster].nodes.front() : id;
    }

    std::size_t place(NodeId id, const Vertex& vertex) {
        const Node& node = m_graph[id];
        const ClusterId cluster = m_prediction.clustering.clusterOf[id];
        const NodeId origin = node.origin.written;
        const bool mustCompile =
            m_prediction.fates.contains(origin) && m_prediction.fates[origin].kind == Fate::Kind::MustCompile;
        const std::string label = cluster                            ? m_prediction.clustering.clusters[cluster].name
                                  : mustCompile                      ? "must compile"
                                  : node.is(traits::dataflowControl) ? "control flow"
                                                                     : node.op.name();
        const auto [place, isNew] = m_places.emplace(std::pair(vertex.layer, label), m_boxes.size());
        if (isNew) {
            m_boxes.push_back({.cluster = cluster,
                               .mustCompile = mustCompile,
                               .label = label,
                               .firstName = node.name,
                               .layer = vertex.layer,
                               .slot = m_slots[vertex.layer]++});
        }
        m_boxes[place->second].ops += vertex.ops;
        addProducers(m_boxes[place->second].producers, vertex.boxesBefore);
        return place->second;
    }

    const Prediction& m_prediction;
    const Graph& m_graph;
    PerNode<Vertex> m_vertices;
    std::vector<Box> m_boxes;
    std::map<std::pair<int, std::string>, std::size_t> m_places;
    std::map<int, int> m_slots;
};

bool isShown(const Box& box) { return box.layer < mostLayers && box.slot < mostBoxesInLayer; }

class Drawing {
public:
    explicit Drawing(std::span<const Box> boxes) : m_boxes(boxes) {
        std::map<int, int> slotsOfRow;
        for (const Box& box : boxes) {
            if (isShown(box)) {
                int& slots = slotsOfRow[box.layer / columns];
                slots = std::max(slots, box.slot + 1);
            }
        }
        for (const auto& [row, slots] : slotsOfRow) {
            m_rowTops[row] = m_height;
            m_height += slots * (boxHeight + gap / 2) + gap;
        }
    }

    [[nodiscard]] std::string svg() const {
        std::string edges;
        std::string shapes;
        std::size_t hidden = 0;
        for (const Box& box : m_boxes) {
            if (!isShown(box)) {
                ++hidden;
                continue;
            }
            shapes += drawBox(box);
            for (const std::size_t producer : box.producers) {
                edges += isShown(m_boxes[producer]) ? drawEdge(m_boxes[producer], box) : "";
            }
        }
        if (hidden > 0) {
            shapes += concat("<text x='", gap, "' y='", m_height - 4, "'>", counted(hidden, "more box", "more boxes"),
                             " not drawn</text>");
        }
        return concat("<svg role='img' aria-label='Clusters in the order in which they run' viewBox='0 0 ",
                      gap + columns * (boxWidth + gap), ' ', m_height, "'><path class='edge' d='", edges, "'/>", shapes,
                      "</svg>");
    }

private:
    static int left(const Box& box) { return gap + box.layer % columns * (boxWidth + gap); }
    [[nodiscard]] int rowTop(const Box& box) const { return m_rowTops.at(box.layer / columns); }
    [[nodiscard]] int top(const Box& box) const { return rowTop(box) + box.slot * (boxHeight + gap / 2); }

    [[nodiscard]] std::string drawBox(const Box& box) const {
        constexpr std::size_t longestLabel = 14;
        const std::string label =
            box.label.size() > longestLabel ? box.label.substr(0, longestLabel - 1) + "…" : box.label;
        const int x = left(box) + boxWidth / 2;
        return concat("<g class='",
                      box.cluster       ? "cluster"
                      : box.mustCompile ? "unit"
                                        : "out",
                      "'><title>", escapedHtml(box.label), ": ", escapedHtml(box.firstName), "</title><rect rx='6' x='",
                      left(box), "' y='", top(box), "' width='", boxWidth, "' height='", boxHeight, '\'',
                      box.cluster ? concat(" fill='", clusterColour(box.cluster), '\'') : "", "/><text x='", x, "' y='",
                      top(box) + 15, "'>", escapedHtml(label), "</text><text x='", x, "' y='", top(box) + 29, "'>",
                      counted(box.ops, box.mustCompile ? "unit" : "op"), "</text></g>\n");
    }

    /// An edge that skips a layer or changes rows runs in the lane above its consumer's row.
    [[nodiscard]] std::string drawEdge(const Box& from, const Box& to) const {
        const int start = left(from) + boxWidth;
        const int endY = top(to) + boxHeight / 2;
        const std::string move = concat('M', start, ' ', top(from) + boxHeight / 2, 'h', gap / 2);
        if (to.layer == from.layer + 1 && rowTop(from) == rowTop(to)) {
            return concat(move, 'V', endY, 'H', left(to));
        }
        const int lane = rowTop(to) - (rowTop(from) == rowTop(to) ? gap / 3 : 2 * gap / 3);
        return concat(move, 'V', lane, 'H', left(to) - gap / 4, 'V', endY, 'H', left(to));
    }

    std::span<const Box> m_boxes;
    std::map<int, int> m_rowTops;
    int m_height = gap;
};

} // namespace

std::string clusterColour(ClusterId id) {
    // Steps of the golden angle keep neighbours far apart in hue.
    return concat("hsl(", (200 + id.index() * 137) % 360, ",60%,78%)");
}

std::string clusterPicture(const Prediction& prediction) {
    const std::vector<Box> boxes = Layering(prediction).boxes();
    return boxes.empty() ? std::string() : Drawing(boxes).svg();
}

} // namespace jitscope
