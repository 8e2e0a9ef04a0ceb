#pragma once

#include "engine/cluster/spaced_ranks.h"

#include <absl/container/inlined_vector.h>

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <unordered_set>
#include <vector>

namespace jitscope::cluster {

/// The acyclic graph on which groups merge. The order of its lists and of its ranks decides which merges TensorFlow
/// tries first, so both are kept exactly as TensorFlow keeps them.
class CycleGraph {
public:
    struct Link {
        VertexId other;
        /// Where the same edge stands in the list of `other`.
        std::uint32_t twin = 0;
    };

    explicit CycleGraph(const Topology& topology);

    VertexId addVertex();
    /// False, with nothing changed, if the edge would close a cycle. `upcoming` are the edges that are likely to be
    /// added next; they only save time.
    [[nodiscard]] bool addEdge(VertexId from, VertexId to, std::span<const Edge> upcoming = {});
    /// Makes one vertex of the two ends of an edge and returns it; invalid if another path joins them. The neighbours
    /// that it gains stand at the ends of its lists.
    VertexId contract(VertexId producer, VertexId consumer);
    /// Whether a path other than their edge joins the two. Like a refused contraction, it reorders their lists.
    bool hasDetour(VertexId producer, VertexId consumer);

    /// How many vertices have been ranked anew so far. In the worst case it grows with the square of the size.
    [[nodiscard]] std::size_t repairEffort() const { return m_repairEffort; }
    /// From now on the ranks are not TensorFlow's, which makes contractions cheap. The lists still are. Nothing may be
    /// added afterwards.
    void loosenRanks();

    [[nodiscard]] std::size_t size() const { return m_rank.size(); }
    /// Rises along every edge.
    [[nodiscard]] Rank rank(VertexId id) const { return m_rank[id]; }
    [[nodiscard]] std::vector<VertexId> byRank() const { return m_loose ? m_loose->order() : m_atRank; }
    [[nodiscard]] std::span<const Link> successors(VertexId id) const { return m_lists[Forward][id]; }
    [[nodiscard]] std::span<const Link> predecessors(VertexId id) const { return m_lists[Backward][id]; }
    /// The path that TensorFlow would print, both ends included; empty if there is none.
    [[nodiscard]] std::vector<VertexId> findPath(VertexId from, VertexId to) const;

private:
    /// Most vertices have one or two neighbours on a side, and then need no allocation.
    using Links = absl::InlinedVector<Link, 2>;
    enum Direction : std::uint8_t { Forward, Backward };
    enum class Search : std::uint8_t { Done, Cycle, OverBudget };
    static Direction reverse(Direction direction) { return direction == Forward ? Backward : Forward; }

    /// The place of `to` among the successors of `from`, or -1.
    [[nodiscard]] int placeOf(VertexId from, VertexId to) const;
    bool hasEdge(VertexId from, VertexId to);
    void link(VertexId from, VertexId to);
    void unlink(VertexId from, VertexId to);
    void dropEntry(Direction direction, VertexId owner, std::uint32_t place);
    std::optional<Direction> sideWithoutPath(VertexId from, VertexId to);
    void moveAside(Direction side, VertexId producer, VertexId consumer);
    Search gather(Direction direction, VertexId start, VertexId bound, std::size_t budget);
    void sortByRank(std::vector<VertexId>& vertices, Rank lowest, Rank highest);
    void watch(VertexId first, std::span<const Edge> upcoming);
    void spreadWatch(VertexId from, VertexId to);
    void rotateWatched(VertexId from, VertexId to);
    bool repairRanks(VertexId from, VertexId to, std::span<const Edge> upcoming);

    std::array<PerVertex<Links>, 2> m_lists;
    PerVertex<Rank> m_rank;
    /// Serves until the ranks are loose.
    std::vector<VertexId> m_atRank;
    std::optional<SpacedRanks> m_loose;
    std::size_t m_repairEffort = 0;
    /// Edges found between two long lists. One between living vertices never goes, so each is searched for once.
    std::unordered_set<std::uint64_t> m_busyEdges;

    /// While edges are being added, up to 64 vertices, and for every vertex a bit for each of them that reaches it.
    std::vector<VertexId> m_watched;
    PerVertex<std::uint64_t> m_reachedFrom;

    // Scratch space of the searches. A vertex has been seen when its stamp is the search's.
    PerVertex<std::uint64_t> m_stamp;
    std::uint64_t m_lastStamp = 0;
    std::array<std::vector<VertexId>, 2> m_found;
    std::vector<Rank> m_pool;

    std::vector<std::uint64_t> m_marks;
};

} // namespace jitscope::cluster
