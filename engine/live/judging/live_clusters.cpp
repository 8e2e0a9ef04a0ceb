#include "engine/live/judging/live_clusters.h"

#include "engine/graph/basics/text.h"
#include "engine/graph/structure/signature.h"
#include "engine/prepare/whole_functions.h"

#include <algorithm>
#include <unordered_map>

namespace jitscope::live {
namespace {

/// How many compute ops have each pair of a predicted and a live cluster. An empty name means left out.
using Overlaps = std::map<std::pair<std::string, std::string>, std::size_t>;

double pairAgreement(const Overlaps& overlaps) {
    const auto pairs = [](std::size_t count) {
        return static_cast<double>(count) * static_cast<double>(count - 1) / 2;
    };
    std::map<std::string_view, std::size_t> predicted;
    std::map<std::string_view, std::size_t> live;
    double both = 0;
    for (const auto& [clusters, count] : overlaps) {
        predicted[clusters.first] += count;
        live[clusters.second] += count;
        both += clusters.first.empty() || clusters.second.empty() ? 0 : pairs(count);
    }
    double either = -both;
    for (const auto* sizes : {&predicted, &live}) {
        for (const auto& [cluster, count] : *sizes) {
            either += cluster.empty() ? 0 : pairs(count);
        }
    }
    return either > 0 ? both / either : 1;
}

/// The two sides number their clusters apart, so those that overlap most are taken to be the same.
std::map<std::string, std::string> counterparts(const Overlaps& overlaps) {
    std::vector<std::pair<Overlaps::key_type, std::size_t>> sorted(overlaps.begin(), overlaps.end());
    std::ranges::stable_sort(sorted, [](const auto& a, const auto& b) { return a.second > b.second; });
    std::map<std::string, std::string> liveOf{{"", ""}};
    std::set<std::string> taken{""};
    for (const auto& [clusters, count] : sorted) {
        if (!liveOf.contains(clusters.first) && taken.insert(clusters.second).second) {
            liveOf.insert(clusters);
        }
    }
    return liveOf;
}

/// The calls that stay whole, and whose functions TensorFlow never came to.
std::set<RewrittenId> callsNotMade(const Prediction& prediction, const Graph& live) {
    std::set<RewrittenId> calls;
    std::ranges::for_each(prediction.graph, [&](const Node& node) { calls.insert(wholeCallAround(node)); });
    std::erase_if(calls, [&](RewrittenId call) {
        const std::string prefix = call ? prediction.graph[call].name + '/' : "";
        return !call || std::ranges::any_of(live, [&](const Node& node) { return node.name.starts_with(prefix); });
    });
    return calls;
}

} // namespace

std::string withoutCounters(std::string_view name) {
    std::string plain;
    for (const std::string_view part : split(name, '/')) {
        const bool isCounter =
            part.size() > 1 && part[0] == '_' && part.find_first_not_of("0123456789", 1) == std::string_view::npos;
        plain += concat(isCounter ? "_" : part, '/');
    }
    return plain;
}

bool LiveClusters::areAsPredicted() const {
    constexpr double leastAgreement = 0.99;
    return clusters.size() == predictedClusters && agreement >= leastAgreement;
}

LiveClusters LiveClusters::of(const Prediction& prediction, const Graph& live) {
    LiveClusters result;
    const Clustering& clustering = prediction.clustering;
    const std::set<RewrittenId> unseen = callsNotMade(prediction, live);
    result.predictedClusters =
        static_cast<std::size_t>(std::ranges::count_if(clustering.clusters, [&](const Cluster& each) {
            return !unseen.contains(wholeCallAround(prediction.graph[each.nodes.front()]));
        }));
    if (const std::size_t missed = clustering.clusters.size() - result.predictedClusters; missed > 0) {
        result.warnings.push_back(concat("The first request did not call ", counted(unseen.size(), "function"), ", so ",
                                         counted(missed, "predicted cluster"), " could not be checked."));
    }
    std::unordered_map<std::string, std::string> predicted;
    for (const RewrittenId id : prediction.graph.ids()) {
        const ClusterId cluster = clustering.clusterOf[id];
        predicted[withoutCounters(prediction.graph[id].name)] = cluster ? clustering.clusters[cluster].name : "";
    }

    std::map<std::string, std::vector<std::string>> members;
    std::vector<Mismatch> shared;
    Overlaps overlaps;
    std::size_t computeOps = 0;
    for (const Node& node : live) {
        const std::string& cluster = node.attrs["_XlaCluster"].asString();
        if (!cluster.empty()) {
            members[cluster].push_back(node.name);
        }
        if (isComputeOp(node)) {
            ++computeOps;
            if (const auto found = predicted.find(withoutCounters(node.name)); found != predicted.end()) {
                ++overlaps[{found->second, cluster}];
                shared.push_back({node.name, found->second, cluster});
            }
        }
    }
    for (auto& [name, nodes] : members) {
        result.clusters.push_back({name, std::move(nodes)});
    }

    // With clusters on one side only, an absence of pairs is no agreement.
    result.agreement = result.clusters.empty() == (result.predictedClusters == 0) ? pairAgreement(overlaps) : 0;
    constexpr double leastShare = 0.8;
    if (const auto all = static_cast<double>(computeOps); static_cast<double>(shared.size()) < leastShare * all) {
        result.agreement *= static_cast<double>(shared.size()) / all;
        result.warnings.push_back(concat("Only ", shared.size(), " of the ", counted(computeOps, "compute op"),
                                         " that TensorFlow ran are in the prediction."));
    }
    const std::map<std::string, std::string> liveOf = counterparts(overlaps);
    std::erase_if(shared, [&](const Mismatch& op) {
        const auto found = liveOf.find(op.predicted);
        return found != liveOf.end() && found->second == op.live;
    });
    result.mismatches = std::move(shared);
    return result;
}

} // namespace jitscope::live
