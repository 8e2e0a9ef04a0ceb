#pragma once

#include "engine/cluster/topology.h"

#include <cstdint>
#include <span>
#include <vector>

namespace jitscope::cluster {

using Rank = std::int64_t;

/// An order of vertices whose ranks have room between them, so that moving a few vertices renumbers few others.
/// This is the order maintenance of Bender, Cole, Demaine, Farach-Colton and Zito.
class SpacedRanks {
public:
    /// Ranks all vertices anew, in the given order. The first stays the first.
    SpacedRanks(std::span<const VertexId> order, PerVertex<Rank>& ranks);

    [[nodiscard]] VertexId before(VertexId id) const { return m_neighbours[id].before; }
    [[nodiscard]] std::vector<VertexId> order() const;
    /// Puts the vertices, in their given order, right behind `anchor`, which is none of them.
    void moveBehind(VertexId anchor, std::span<const VertexId> vertices, PerVertex<Rank>& ranks);

private:
    struct Neighbours {
        VertexId before;
        VertexId after;
    };

    void join(VertexId first, VertexId second);
    void spread(VertexId first, Rank count, Rank lowest, Rank width, PerVertex<Rank>& ranks) const;

    PerVertex<Neighbours> m_neighbours;
    VertexId m_first;
};

} // namespace jitscope::cluster
