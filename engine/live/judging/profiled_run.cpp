#include "engine/live/judging/profiled_run.h"

#include "engine/explain/facts/units.h"
#include "engine/explain/findings/summary.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"
#include "engine/live/judging/live_clusters.h"
#include "engine/prepare/whole_functions.h"

#include <algorithm>
#include <map>
#include <unordered_map>

namespace jitscope::live {
namespace {

using Part = ProfiledRun::Part;

/// The calls around a node depend on how the model was loaded, or whether it was saved at all.
std::string portableName(std::string_view name) {
    for (std::size_t slash = name.find('/');
         slash != std::string_view::npos &&
         (name.starts_with("StatefulPartitionedCall") || name.starts_with("PartitionedCall"));
         slash = name.find('/')) {
        name.remove_prefix(slash + 1);
    }
    return withoutCounters(name);
}

/// The cluster that a node such as "cluster_3_1/xla_run" serves; empty for any other node.
std::string_view clusterServedBy(std::string_view node) {
    const std::size_t slash = node.find('/');
    const std::string_view role = node.substr(slash + 1);
    const bool serves = node.starts_with("cluster_") && slash != std::string_view::npos &&
                        (isOneOf(role, {"xla_run", "xla_compile"}) || role.starts_with("merge_oidx_"));
    return serves ? node.substr(0, node.rfind('_', slash)) : std::string_view();
}

class Overlay {
public:
    explicit Overlay(const Prediction& prediction) : m_prediction(prediction) {
        for (const RewrittenId id : prediction.graph.ids()) {
            const Node& node = prediction.graph[id];
            m_byName.emplace(withoutCounters(node.name), node.origin.written);
        }
        for (const RewrittenId id : prediction.graph.ids()) {
            m_byName.emplace(portableName(nameInOwnGraph(prediction.graph, id)), prediction.graph[id].origin.written);
        }
        // The run may have had other settings, and so have kept nodes that the prediction has lost.
        for (const WrittenId id : prediction.written->graph.ids()) {
            m_byName.emplace(portableName(prediction.written->graph[id].name), id);
        }
        const std::vector<MustCompileUnit> units = mustCompileUnits(prediction);
        const IdVector<WrittenId, int> positions = unitPositions(*prediction.painting.painted, units);
        for (const WrittenId id : prediction.written->graph.ids()) {
            if (positions[id] >= 0 && units[std::size_t(positions[id])].node) {
                m_unitNodes[units[std::size_t(positions[id])].node].push_back(id);
            }
        }
    }

    ProfiledRun lay(const Profile& profile) {
        std::ranges::for_each(profile.ops, [&](const ProfiledOp& op) { addOp(op); });
        for (const ProfiledOp& call : profile.calls) {
            // The time of a GPU's kernels is there already.
            if (m_unitNodes.contains(nodeNamed(call.node)) && !m_compiled.contains(call.node)) {
                addOp(call);
            }
        }
        for (const ProfiledCompilation& compilation : profile.compilations) {
            compiledPart(compilation.node).compilations.push_back(compilation);
        }
        matchClusters();
        std::ranges::transform(m_compiled, std::back_inserter(m_run.compiled),
                               [](auto& entry) { return std::move(entry.second); });
        m_run.times.resize(m_prediction.written->graph.size());
        for (std::vector<Part>* parts : {&m_run.compiled, &m_run.ops}) {
            std::ranges::stable_sort(*parts, std::greater(), &Part::milliseconds);
            std::ranges::for_each(*parts, [&](const Part& part) { share(part); });
        }
        if (const auto lost = std::ranges::count(m_run.ops, std::vector<WrittenId>(), &Part::nodes); lost > 0) {
            m_run.warnings.push_back(
                concat("The model lacks ", lost, " of the profile's ", counted(m_run.ops.size(), "op"), '.'));
        }
        return std::move(m_run);
    }

private:
    [[nodiscard]] WrittenId nodeNamed(std::string_view name) const {
        auto found = m_byName.find(withoutCounters(name));
        found = found != m_byName.end() ? found : m_byName.find(portableName(name));
        return found != m_byName.end() && found->second.index() < m_prediction.written->graph.size() ? found->second
                                                                                                     : WrittenId();
    }

    Part& compiledPart(std::string_view node) {
        const std::string_view cluster = clusterServedBy(node);
        const auto [entry, isNew] = m_compiled.try_emplace(std::string(cluster.empty() ? node : cluster));
        if (isNew) {
            entry->second.name = entry->first;
            if (!cluster.empty()) {
                m_clusters.push_back(&entry->second);
            } else if (const auto unit = m_unitNodes.find(nodeNamed(node)); unit != m_unitNodes.end()) {
                entry->second.nodes = unit->second;
            }
        }
        return entry->second;
    }

    void addOp(const ProfiledOp& op) {
        const WrittenId node = nodeNamed(op.node);
        const OpType type(op.op);
        if (!clusterServedBy(op.node).empty() || m_unitNodes.contains(node) || traits::xlaLaunch.holdsFor(type)) {
            Part& part = compiledPart(op.node);
            part.milliseconds += op.milliseconds;
            part.runs += isOneOf(op.op, {"_XlaCompile", "_XlaMerge"}) ? 0 : op.runs;
        } else if (!traits::functionalControl.holdsFor(type) && familyOf(type) != OpFamily::PartitionedCall &&
                   !traits::plumbing.holdsFor(type) && !traits::dataflowControl.holdsFor(type)) {
            m_run.ops.push_back(
                {op.node, op.op, node ? std::vector{node} : std::vector<WrittenId>(), op.runs, op.milliseconds});
        }
    }

    /// A profile does not say what is in a cluster, and a process numbers them from wherever its last graph ended.
    void matchClusters() {
        const auto& predicted = m_prediction.clustering.clusters;
        if (m_clusters.size() != predicted.size()) {
            m_run.warnings.push_back(concat("The profile has ", counted(m_clusters.size(), "cluster"),
                                            " and the prediction ", predicted.size(),
                                            m_clusters.empty() ? "." : ", so they cannot be matched.",
                                            " Choose the flags and the target that the run had."));
            return;
        }
        std::ranges::sort(m_clusters, {}, [](const Part* part) { return std::pair(part->name.size(), part->name); });
        std::vector<ClusterId> order;
        for (const ClusterId id : predicted.ids()) {
            order.push_back(id);
        }
        // A function that stays whole is clustered when it is called, so after the entry.
        std::ranges::stable_sort(order, {}, [&](ClusterId id) {
            const Cluster& cluster = predicted[id];
            return std::tuple(wholeCallAround(m_prediction.graph[cluster.nodes.front()]), cluster.name.size(),
                              cluster.name);
        });
        IdVector<ClusterId, Part*> parts(predicted.size());
        for (std::size_t rank = 0; rank < order.size(); ++rank) {
            parts[order[rank]] = m_clusters[rank];
        }
        for (const WrittenId id : m_prediction.written->graph.ids()) {
            if (const ClusterId cluster = m_prediction.fates[id].cluster) {
                parts[cluster]->nodes.push_back(id);
            }
        }
    }

    void share(const Part& part) {
        const auto weightOf = [&](WrittenId id) {
            return part.nodes.size() == 1          ? 1
                   : isCountedOp(m_prediction, id) ? std::max(workOf(m_prediction, id), 1.0)
                                                   : 0;
        };
        double sum = 0;
        std::ranges::for_each(part.nodes, [&](WrittenId id) { sum += weightOf(id); });
        for (const WrittenId id : part.nodes) {
            m_run.times[id] += sum > 0 ? part.milliseconds * weightOf(id) / sum : 0;
        }
    }

    const Prediction& m_prediction;
    std::unordered_map<std::string, WrittenId> m_byName;
    std::unordered_map<WrittenId, std::vector<WrittenId>> m_unitNodes;
    std::map<std::string, Part> m_compiled;
    std::vector<Part*> m_clusters;
    ProfiledRun m_run;
};

} // namespace

ProfiledRun ProfiledRun::of(const Prediction& prediction, const Profile& profile) {
    return Overlay(prediction).lay(profile);
}

} // namespace jitscope::live
