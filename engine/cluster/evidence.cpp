#include "engine/cluster/evidence.h"

#include "engine/cluster/codes.h"

#include <algorithm>
#include <mutex>
#include <unordered_map>

namespace jitscope::cluster {
namespace {

class RecordedEvidence : public Evidence {
public:
    explicit RecordedEvidence(PassRecord record)
        : m_record(std::move(record)), m_topology(*m_record.topology), m_groups(m_record.groups) {}

    [[nodiscard]] std::vector<RewrittenId> detour(RewrittenId from, RewrittenId to) const override {
        if (!isKnown(from) || !isKnown(to)) {
            return {};
        }
        const VertexId start = homeOf(from);
        const VertexId goal = homeOf(to);
        std::unordered_map<VertexId, Crossing> reachedBy;
        std::vector<VertexId> queue{start};
        for (std::size_t next = 0; next < queue.size() && !reachedBy.contains(goal); ++next) {
            for (const Crossing& crossing : index().crossings[queue[next]]) {
                const bool isDirect = crossing.from == start && crossing.to == goal;
                if (!isDirect && m_groups.cycles().rank(crossing.to) <= m_groups.cycles().rank(goal) &&
                    reachedBy.emplace(crossing.to, crossing).second) {
                    queue.push_back(crossing.to);
                }
            }
        }
        std::vector<VertexId> path;
        for (auto step = reachedBy.find(goal); step != reachedBy.end(); step = reachedBy.find(step->second.from)) {
            path.insert(path.end(), {step->second.edge->to, step->second.edge->from});
        }
        path.erase(std::unique(path.begin(), path.end()), path.end());
        std::ranges::reverse(path);
        return idsAs<RewrittenId>(m_topology.nodesOf(path));
    }

    [[nodiscard]] std::string condition(RewrittenId node,
                                        const std::function<std::string(RewrittenId)>& name) const override {
        const TermId term = isKnown(node) ? m_record.deadness.termOf[m_topology.vertexOf(node)] : TermId();
        return term ? m_record.deadness.terms.inWords(term, name) : "always";
    }

    [[nodiscard]] std::vector<RewrittenId> hazard(RewrittenId from, RewrittenId to) const override {
        if (!isKnown(from) || !isKnown(to) || !m_groups.mustPrecede(homeOf(from), homeOf(to))) {
            return {};
        }
        std::vector<VertexId> queue = index().writers[homeOf(from)];
        std::unordered_map<VertexId, VertexId> reachedFrom;
        for (const VertexId writer : queue) {
            reachedFrom.emplace(writer, VertexId());
        }
        const VertexId goal = homeOf(to);
        for (std::size_t next = 0; next < queue.size(); ++next) {
            for (const Edge& edge : m_topology.outgoing(queue[next])) {
                if (m_topology.isBackEdge(edge) || !reachedFrom.emplace(edge.to, edge.from).second) {
                    continue;
                }
                if (reads(m_record.access[edge.to]) && m_groups.homeOf(edge.to) == goal) {
                    std::vector<VertexId> path;
                    for (VertexId id = edge.to; id; id = reachedFrom[id]) {
                        path.push_back(id);
                    }
                    std::ranges::reverse(path);
                    return idsAs<RewrittenId>(m_topology.nodesOf(path));
                }
                queue.push_back(edge.to);
            }
        }
        return {};
    }

    [[nodiscard]] std::vector<RewrittenId> constantDemand(RewrittenId node) const override {
        return isKnown(node)
                   ? idsAs<RewrittenId>(m_topology.nodesOf(m_record.demand.pathFrom(m_topology.vertexOf(node))))
                   : std::vector<RewrittenId>();
    }

    [[nodiscard]] std::string scope(RewrittenId node) const override {
        return isKnown(node) ? m_groups.scopeName(homeOf(node)) : std::string();
    }

    [[nodiscard]] Code obstacle(RewrittenId first, RewrittenId second) const override {
        if (!isKnown(first) || !isKnown(second) || homeOf(first) == homeOf(second) ||
            !m_groups.holdsGroup(homeOf(first)) || !m_groups.holdsGroup(homeOf(second))) {
            return {};
        }
        if (m_groups.cycles().rank(homeOf(first)) > m_groups.cycles().rank(homeOf(second))) {
            std::swap(first, second);
        }
        const Code code = m_groups.obstacle(homeOf(first), homeOf(second));
        return code || detour(first, second).empty() ? code : codes::wouldCreateCycle;
    }

private:
    /// An edge of the graph, and the vertices of the cycle graph that it joins.
    struct Crossing {
        VertexId from;
        VertexId to;
        const Edge* edge = nullptr;
    };
    struct Index {
        PerVertex<std::vector<Crossing>> crossings;
        PerVertex<std::vector<VertexId>> writers;
    };

    /// Declustering adds nodes after the pass.
    [[nodiscard]] bool isKnown(RewrittenId id) const { return id && id.index() + 2 < m_topology.size(); }
    [[nodiscard]] VertexId homeOf(RewrittenId id) const { return m_groups.homeOf(m_topology.vertexOf(id)); }

    const Index& index() const {
        std::call_once(m_indexOnce, [&] {
            m_index.crossings.resize(m_groups.cycles().size());
            m_index.writers.resize(m_topology.size());
            for (const Edge& written : m_topology.edges()) {
                if (const std::optional<Edge> edge = m_record.loopVertices.redirect(m_topology, written)) {
                    const Crossing crossing{m_groups.homeOf(edge->from), m_groups.homeOf(edge->to), &written};
                    if (crossing.from != crossing.to) {
                        m_index.crossings[crossing.from].push_back(crossing);
                    }
                }
            }
            for (const VertexId id : m_topology.ids()) {
                if (writes(m_record.access[id])) {
                    m_index.writers[m_groups.homeOf(id)].push_back(id);
                }
            }
        });
        return m_index;
    }

    PassRecord m_record;
    const Topology& m_topology;
    const Groups& m_groups;
    mutable std::once_flag m_indexOnce;
    mutable Index m_index;
};

} // namespace

std::shared_ptr<const Evidence> keepAsEvidence(PassRecord record) {
    return std::make_shared<RecordedEvidence>(std::move(record));
}

} // namespace jitscope::cluster
