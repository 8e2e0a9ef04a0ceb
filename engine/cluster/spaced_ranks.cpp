#include "engine/cluster/spaced_ranks.h"

namespace jitscope::cluster {
namespace {

constexpr Rank rankLimit = Rank{1} << 62U;

} // namespace

SpacedRanks::SpacedRanks(std::span<const VertexId> order, PerVertex<Rank>& ranks)
    : m_neighbours(order.size()), m_first(order.front()) {
    for (std::size_t i = 1; i < order.size(); ++i) {
        join(order[i - 1], order[i]);
    }
    spread(m_first, std::ssize(order), 0, rankLimit, ranks);
}

std::vector<VertexId> SpacedRanks::order() const {
    std::vector<VertexId> vertices;
    vertices.reserve(m_neighbours.size());
    for (VertexId id = m_first; id; id = m_neighbours[id].after) {
        vertices.push_back(id);
    }
    return vertices;
}

void SpacedRanks::join(VertexId first, VertexId second) {
    m_neighbours[first].after = second;
    if (second) {
        m_neighbours[second].before = first;
    }
}

void SpacedRanks::spread(VertexId first, Rank count, Rank lowest, Rank width, PerVertex<Rank>& ranks) const {
    for (Rank place = 0; place < count; ++place, first = m_neighbours[first].after) {
        ranks[first] = lowest + (place * (width / count));
    }
}

void SpacedRanks::moveBehind(VertexId anchor, std::span<const VertexId> vertices, PerVertex<Rank>& ranks) {
    VertexId last = anchor;
    for (const VertexId id : vertices) {
        join(m_neighbours[id].before, m_neighbours[id].after);
        join(id, m_neighbours[last].after);
        join(std::exchange(last, id), id);
    }
    Rank count = std::ssize(vertices) + 1;
    VertexId next = m_neighbours[last].after;
    if (const Rank room = (next ? ranks[next] : rankLimit) - ranks[anchor]; room >= count) {
        spread(anchor, count, ranks[anchor], room, ranks);
        return;
    }
    // Wider blocks of ranks must be emptier to qualify, which keeps the cost of a move logarithmic on average.
    VertexId first = anchor;
    for (Rank width = 2;; width *= 2) {
        const Rank lowest = ranks[anchor] - (ranks[anchor] % width);
        for (; before(first) && ranks[before(first)] >= lowest; first = before(first)) {
            ++count;
        }
        for (; next && ranks[next] < lowest + width; next = m_neighbours[next].after) {
            ++count;
        }
        if (count * count <= width) {
            spread(first, count, lowest, width, ranks);
            return;
        }
    }
}

} // namespace jitscope::cluster
