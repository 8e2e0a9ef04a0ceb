#include "engine/cluster/cycle_graph.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace jitscope::cluster {

CycleGraph::CycleGraph(const Topology& topology)
    : m_rank(topology.size()), m_atRank(topology.ids().toVector()), m_stamp(topology.size()) {
    std::iota(m_rank.begin(), m_rank.end(), 0);
    for (auto& lists : m_lists) {
        lists.resize(topology.size());
    }
    for (const VertexId id : topology.ids()) {
        m_lists[Forward][id].reserve(topology.outgoing(id).size());
        m_lists[Backward][id].reserve(topology.incoming(id).size());
    }
}

VertexId CycleGraph::addVertex() {
    m_lists[Forward].add({});
    m_lists[Backward].add({});
    m_stamp.add(0);
    m_watched.clear();
    m_atRank.emplace_back(m_rank.size());
    return m_rank.add(std::ssize(m_rank));
}

int CycleGraph::placeOf(VertexId from, VertexId to) const {
    const std::span<const Link> ahead = successors(from);
    const std::span<const Link> behind = predecessors(to);
    if (ahead.size() <= behind.size()) {
        const auto found = std::ranges::find(ahead, to, &Link::other);
        return found == ahead.end() ? -1 : static_cast<int>(found - ahead.begin());
    }
    const auto found = std::ranges::find(behind, from, &Link::other);
    return found == behind.end() ? -1 : static_cast<int>(found->twin);
}

bool CycleGraph::hasEdge(VertexId from, VertexId to) {
    constexpr std::size_t longList = 32;
    if (std::min(successors(from).size(), predecessors(to).size()) < longList) {
        return placeOf(from, to) >= 0;
    }
    const std::uint64_t key = (from.index() << 32U) | to.index();
    return m_busyEdges.contains(key) || (placeOf(from, to) >= 0 && m_busyEdges.insert(key).second);
}

void CycleGraph::link(VertexId from, VertexId to) {
    Links& ahead = m_lists[Forward][from];
    Links& behind = m_lists[Backward][to];
    ahead.push_back({.other = to, .twin = static_cast<std::uint32_t>(behind.size())});
    behind.push_back({.other = from, .twin = static_cast<std::uint32_t>(ahead.size() - 1)});
}

void CycleGraph::unlink(VertexId from, VertexId to) {
    const auto place = static_cast<std::uint32_t>(placeOf(from, to));
    const std::uint32_t twin = successors(from)[place].twin;
    dropEntry(Forward, from, place);
    dropEntry(Backward, to, twin);
}

/// The last entry moves into the hole.
void CycleGraph::dropEntry(Direction direction, VertexId owner, std::uint32_t place) {
    Links& list = m_lists[direction][owner];
    if (place + 1 < list.size()) {
        const Link moved = list.back();
        list[place] = moved;
        m_lists[reverse(direction)][moved.other][moved.twin].twin = place;
    }
    list.pop_back();
}

bool CycleGraph::addEdge(VertexId from, VertexId to, std::span<const Edge> upcoming) {
    if (upcoming.empty()) {
        m_watched.clear();
    }
    if (m_rank[from] < m_rank[to]) {
        if (hasEdge(from, to)) {
            return true;
        }
    } else if (from == to || !repairRanks(from, to, upcoming)) {
        return false;
    }
    link(from, to);
    if (!m_watched.empty()) {
        spreadWatch(from, to);
    }
    return true;
}

/// Collects what `start` reaches without passing the rank of `bound`. Gives up past `budget` vertices.
CycleGraph::Search CycleGraph::gather(Direction direction, VertexId start, VertexId bound, std::size_t budget) {
    std::vector<VertexId>& found = m_found[direction];
    found.assign(1, start);
    const std::uint64_t stamp = ++m_lastStamp;
    const Rank limit = m_rank[bound];
    for (std::size_t next = 0; next < found.size(); ++next) {
        if (next > budget) {
            return Search::OverBudget;
        }
        for (const Link entry : m_lists[direction][found[next]]) {
            const Rank rank = m_rank[entry.other];
            if (direction == Forward ? rank > limit : rank < limit) {
                continue;
            }
            if (rank == limit) {
                return Search::Cycle;
            }
            if (std::exchange(m_stamp[entry.other], stamp) != stamp) {
                found.push_back(entry.other);
            }
        }
    }
    return Search::Done;
}

/// Many vertices within a narrow span of ranks are sorted by marking the ranks and reading them off.
void CycleGraph::sortByRank(std::vector<VertexId>& vertices, Rank lowest, Rank highest) {
    constexpr std::size_t wordBits = 64;
    const auto words = static_cast<std::size_t>(highest - lowest) / wordBits + 1;
    if (vertices.size() * 16 < words || vertices.size() < 8) {
        std::ranges::sort(vertices, {}, [&](VertexId id) { return m_rank[id]; });
        return;
    }
    m_marks.assign(words, 0);
    for (const VertexId id : vertices) {
        const auto place = static_cast<std::size_t>(m_rank[id] - lowest);
        m_marks[place / wordBits] |= std::uint64_t{1} << (place % wordBits);
    }
    auto next = vertices.begin();
    for (std::size_t word = 0; word < words; ++word) {
        for (std::uint64_t bits = m_marks[word]; bits != 0; bits &= bits - 1) {
            *next++ = m_atRank[static_cast<std::size_t>(lowest + std::countr_zero(bits)) + word * wordBits];
        }
    }
}

/// Watches `first` and the ends of the next edges that will need a repair. One pass finds what all of them reach.
void CycleGraph::watch(VertexId first, std::span<const Edge> upcoming) {
    constexpr std::size_t mostWatched = 64;
    constexpr std::size_t lookAhead = 1024;
    m_watched.clear();
    m_reachedFrom.resize(size());
    std::ranges::fill(m_reachedFrom, 0);
    Rank lowest = m_rank[first];
    const auto add = [&](VertexId id) {
        if (m_reachedFrom[id] == 0 && m_watched.size() < mostWatched) {
            m_reachedFrom[id] = std::uint64_t{1} << m_watched.size();
            m_watched.push_back(id);
            lowest = std::min(lowest, m_rank[id]);
        }
    };
    add(first);
    for (const Edge& edge : upcoming.first(std::min(lookAhead, upcoming.size()))) {
        if (m_rank[edge.from] > m_rank[edge.to]) {
            add(edge.to);
        }
    }
    for (const VertexId id : std::span(m_atRank).subspan(static_cast<std::size_t>(lowest))) {
        if (const std::uint64_t bits = m_reachedFrom[id]; bits != 0) {
            for (const Link entry : successors(id)) {
                m_reachedFrom[entry.other] |= bits;
            }
        }
    }
}

/// Hands on along a new edge what reaches its start.
void CycleGraph::spreadWatch(VertexId from, VertexId to) {
    const std::uint64_t bits = m_reachedFrom[from];
    std::vector<VertexId>& pending = m_found[Forward];
    for (pending.assign(1, to); !pending.empty();) {
        const VertexId id = pending.back();
        pending.pop_back();
        if ((bits & ~m_reachedFrom[id]) != 0) {
            m_reachedFrom[id] |= bits;
            std::ranges::transform(successors(id), std::back_inserter(pending), &Link::other);
        }
    }
}

/// The repair for a `from` that nothing above `to` leads to: it takes the rank of `to`, and what `to` reaches moves up
/// by one place among itself. That is one sweep along the ranks, without a search or a sort.
void CycleGraph::rotateWatched(VertexId from, VertexId to) {
    const std::uint64_t bit = std::uint64_t{1} << (std::ranges::find(m_watched, to) - m_watched.begin());

    const Rank last = m_rank[from];
    std::size_t moved = 1;
    VertexId carried = from;
    for (Rank rank = m_rank[to]; rank < last; ++rank) {
        VertexId& place = m_atRank[static_cast<std::size_t>(rank)];
        // Without a branch, which could not be predicted. A rank that is written too early is written again.
        const std::int32_t moves = (m_reachedFrom[place] & bit) != 0 ? 1 : 0;
        const std::int32_t change = (place.value() ^ carried.value()) & -moves;
        m_rank[carried] = rank;
        place = VertexId(place.value() ^ change);
        carried = VertexId(carried.value() ^ change);
        moved += static_cast<std::size_t>(moves);
    }
    m_rank[carried] = last;
    m_atRank[static_cast<std::size_t>(last)] = carried;
    m_repairEffort += moved;
}

/// The dynamic topological sort of Pearce and Kelly.
bool CycleGraph::repairRanks(VertexId from, VertexId to, std::span<const Edge> upcoming) {
    // Each cloned constant comes last and feeds a node that may lead to most of the graph. Searching all that again for
    // every one would be most of the pass, so such a search may only cost about as much as what can take its place.
    const bool isWatched = std::ranges::find(m_watched, to) != m_watched.end();
    const auto isBelow = [&](Link entry) { return m_rank[entry.other] < m_rank[to]; };
    std::size_t budget = size();
    if (!upcoming.empty() && std::ranges::all_of(predecessors(from), isBelow)) {
        budget = isWatched ? static_cast<std::size_t>(m_rank[from] - m_rank[to]) / 128 : size() / 16;
    }
    const Search search = gather(Forward, to, from, budget);
    if (search == Search::Cycle) {
        return false;
    }
    if (search == Search::OverBudget) {
        if (!isWatched) {
            watch(to, upcoming);
        }
        rotateWatched(from, to);
        return true;
    }
    gather(Backward, from, to, size());
    m_pool.clear();
    for (const Direction direction : {Backward, Forward}) {
        sortByRank(m_found[direction], m_rank[to], m_rank[from]);
        std::ranges::transform(m_found[direction], std::back_inserter(m_pool), [&](VertexId id) { return m_rank[id]; });
    }
    std::inplace_merge(m_pool.begin(), m_pool.begin() + std::ssize(m_found[Backward]), m_pool.end());
    m_repairEffort += m_pool.size();
    auto rank = m_pool.begin();
    for (const Direction direction : {Backward, Forward}) {
        for (const VertexId id : m_found[direction]) {
            m_rank[id] = *rank;
            m_atRank[static_cast<std::size_t>(*rank++)] = id;
        }
    }
    return true;
}

void CycleGraph::loosenRanks() { m_loose.emplace(m_atRank, m_rank); }

/// Searches from both ends, always on the side that has cost less, since a large group has very long lists. Gives
/// nothing if there is a path; otherwise the side that came to an end, with all that it reached in `m_found`.
std::optional<CycleGraph::Direction> CycleGraph::sideWithoutPath(VertexId from, VertexId to) {
    const std::array stamps{++m_lastStamp, ++m_lastStamp};
    m_stamp[from] = stamps[Forward];
    m_stamp[to] = stamps[Backward];
    m_found[Forward].assign(1, from);
    m_found[Backward].assign(1, to);
    std::array<std::size_t, 2> spent{};
    std::array<std::size_t, 2> next{};
    const auto costAfter = [&](Direction side) {
        return spent[side] + m_lists[side][m_found[side][next[side]]].size();
    };
    while (true) {
        const Direction side = costAfter(Forward) <= costAfter(Backward) ? Forward : Backward;
        spent[side] = costAfter(side);
        for (const Link entry : m_lists[side][m_found[side][next[side]]]) {
            const Rank rank = m_rank[entry.other];
            if (rank < m_rank[from] || rank > m_rank[to]) {
                continue;
            }
            const std::uint64_t stamp = std::exchange(m_stamp[entry.other], stamps[side]);
            if (stamp == stamps[reverse(side)]) {
                return std::nullopt;
            }
            if (stamp != stamps[side]) {
                m_found[side].push_back(entry.other);
            }
        }
        if (++next[side] == m_found[side].size()) {
            return side;
        }
    }
}

/// With loose ranks, moves what one side of a search reached past the other end. That leaves the two ends next to each
/// other, so no edge of either needs a repair.
void CycleGraph::moveAside(Direction side, VertexId producer, VertexId consumer) {
    if (m_loose) {
        std::ranges::sort(m_found[side], {}, [&](VertexId id) { return m_rank[id]; });
        m_loose->moveBehind(side == Forward ? consumer : m_loose->before(producer), m_found[side], m_rank);
    }
}

bool CycleGraph::hasDetour(VertexId producer, VertexId consumer) {
    unlink(producer, consumer);
    const bool found = !sideWithoutPath(producer, consumer);
    link(producer, consumer);
    return found;
}

VertexId CycleGraph::contract(VertexId producer, VertexId consumer) {
    unlink(producer, consumer);
    const std::optional<Direction> side = sideWithoutPath(producer, consumer);
    if (!side) {
        // The edge comes back at the ends of its lists, which changes the order of later attempts.
        link(producer, consumer);
        return {};
    }
    moveAside(*side, producer, consumer);

    const auto degree = [&](VertexId id) { return successors(id).size() + predecessors(id).size(); };
    const VertexId survivor = degree(consumer) > degree(producer) ? consumer : producer;
    const VertexId lost = survivor == producer ? consumer : producer;
    std::array<Links, 2> former;
    for (const Direction direction : {Forward, Backward}) {
        for (const Link entry : m_lists[direction][lost]) {
            dropEntry(reverse(direction), entry.other, entry.twin);
        }
        former[direction].swap(m_lists[direction][lost]);
    }
    // Neither can close a cycle, as no other path joined the two.
    for (const Link entry : former[Forward]) {
        static_cast<void>(addEdge(survivor, entry.other));
    }
    for (const Link entry : former[Backward]) {
        static_cast<void>(addEdge(entry.other, survivor));
    }
    return survivor;
}

std::vector<VertexId> CycleGraph::findPath(VertexId from, VertexId to) const {
    PerVertex<VertexId> claimedBy(size());
    for (std::vector<VertexId> stack{from}; !stack.empty();) {
        const VertexId id = stack.back();
        stack.pop_back();
        if (id == to) {
            std::vector<VertexId> path{to};
            while (path.back() != from) {
                path.push_back(claimedBy[path.back()]);
            }
            return {path.rbegin(), path.rend()};
        }
        for (const Link entry : successors(id)) {
            if (!claimedBy[entry.other]) {
                claimedBy[entry.other] = id;
                stack.push_back(entry.other);
            }
        }
    }
    return {};
}

} // namespace jitscope::cluster
