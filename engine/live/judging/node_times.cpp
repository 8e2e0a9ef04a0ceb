#include "engine/live/judging/node_times.h"

#include "engine/explain/facts/units.h"
#include "engine/graph/ops/traits.h"
#include "engine/live/judging/live_clusters.h"
#include "engine/prepare/whole_functions.h"

#include <algorithm>
#include <unordered_map>

namespace jitscope::live {
namespace {

class Attribution {
public:
    Attribution(const Prediction& prediction, const Graph& liveGraph)
        : m_prediction(prediction), m_written(*prediction.written),
          m_profile{.times = NodeTimes(m_written.graph.size()), .runs = NodeTimes(m_written.graph.size())} {
        for (const RewrittenId id : prediction.graph.ids()) {
            m_byName.emplace(withoutCounters(prediction.graph[id].name), id);
        }
        // A function that stays whole runs its nodes under their own names.
        for (const RewrittenId id : prediction.graph.ids()) {
            if (wholeCallAround(prediction.graph[id])) {
                m_byName.emplace(withoutCounters(nameInOwnGraph(prediction.graph, id)), id);
            }
        }
        findUnits(liveGraph);
    }

    StepProfile finish(std::span<const ProfiledOp> ops, double stepMilliseconds) {
        if (m_prediction.painting.compilesEntry && !m_profile.units.empty()) {
            m_profile.units.front().milliseconds = stepMilliseconds;
            return std::move(m_profile);
        }
        std::vector<std::pair<double*, const ProfiledOp*>> shares;
        double total = 0;
        double runs = 0;
        for (const ProfiledOp& op : ops) {
            if (double* const slot = slotFor(op)) {
                shares.emplace_back(slot, &op);
                total += op.milliseconds;
                runs += op.runs;
            }
        }
        // What the ops do not account for is the cost of starting each.
        constexpr double leastOverhead = 0.0005;
        const double overhead = std::max((stepMilliseconds - total) / std::max(runs, 1.0), leastOverhead);
        const double scale = stepMilliseconds / (total + (overhead * runs));
        for (const auto& [slot, op] : shares) {
            *slot += scale * (op->milliseconds + (overhead * op->runs));
        }
        return std::move(m_profile);
    }

private:
    void findUnits(const Graph& liveGraph) {
        const std::vector<MustCompileUnit> units = mustCompileUnits(m_prediction);
        const IdVector<WrittenId, int> positions = unitPositions(*m_prediction.painting.painted, units);
        for (const MustCompileUnit& unit : units) {
            if (unit.node && m_prediction.fates[unit.node].node) {
                m_unitOf.emplace(m_prediction.fates[unit.node].node, m_profile.units.size());
            }
            m_profile.units.push_back({.name = unit.name});
        }
        for (const Node& node : liveGraph) {
            const std::string& cluster = node.attrs["_XlaCluster"].asString();
            if (const auto found = m_byName.find(withoutCounters(node.name));
                !cluster.empty() && found != m_byName.end()) {
                const auto [unit, isNew] = m_unitOfCluster.emplace(cluster, m_profile.units.size());
                if (isNew) {
                    m_profile.units.push_back({.name = cluster});
                }
                m_unitOf.emplace(found->second, unit->second);
            }
        }
        for (const WrittenId id : m_written.graph.ids()) {
            const auto clustered = m_unitOf.find(m_prediction.fates[id].node);
            if (positions[id] >= 0 || clustered != m_unitOf.end()) {
                m_profile.units[positions[id] >= 0 ? std::size_t(positions[id]) : clustered->second].nodes.push_back(
                    id);
            }
        }
    }

    /// Where the time of an event belongs; null for one that is not of the graph, or that spans others.
    double* slotFor(const ProfiledOp& op) {
        if (const auto cluster = m_unitOfCluster.find(clusterOf(op.node)); cluster != m_unitOfCluster.end()) {
            return &m_profile.units[cluster->second].milliseconds;
        }
        WrittenId written;
        if (const auto found = m_byName.find(withoutCounters(op.node)); found != m_byName.end()) {
            if (const auto unit = m_unitOf.find(found->second); unit != m_unitOf.end()) {
                return &m_profile.units[unit->second].milliseconds;
            }
            written = m_prediction.graph[found->second].origin.written;
        }
        const OpType type(op.op);
        if (!m_profile.times.contains(written) || traits::functionalControl.holdsFor(type) ||
            familyOf(type) == OpFamily::PartitionedCall) {
            return nullptr;
        }
        m_profile.runs[written] = std::max(m_profile.runs[written], op.runs);
        return &m_profile.times[written];
    }

    /// "cluster_3" of "cluster_3_1/xla_run".
    static std::string_view clusterOf(std::string_view node) {
        const std::string_view scope = node.substr(0, node.find('/'));
        return scope.substr(0, scope.rfind('_'));
    }

    const Prediction& m_prediction;
    const WrittenGraph& m_written;
    StepProfile m_profile;
    std::unordered_map<std::string, RewrittenId> m_byName;
    std::unordered_map<RewrittenId, std::size_t> m_unitOf;
    std::unordered_map<std::string_view, std::size_t> m_unitOfCluster;
};

} // namespace

StepProfile StepProfile::of(const Prediction& prediction, std::span<const ProfiledOp> ops, double stepMilliseconds,
                            const Graph& liveGraph) {
    return Attribution(prediction, liveGraph).finish(ops, stepMilliseconds);
}

NodeTimes timeWon(const StepProfile& compiled, const NodeTimes& plain) {
    NodeTimes won(plain.size());
    for (const StepProfile::Unit& unit : compiled.units) {
        double before = 0;
        std::ranges::for_each(unit.nodes, [&](WrittenId id) { before += plain[id]; });
        for (const WrittenId id : unit.nodes) {
            const double share = before > 0 ? plain[id] / before : 1 / double(unit.nodes.size());
            won[id] = share * (before - unit.milliseconds);
        }
    }
    return won;
}

} // namespace jitscope::live
