#include "engine/live/judging/dumped_graphs.h"

#include "engine/graph/basics/text.h"
#include "engine/live/judging/live_clusters.h"
#include "engine/prepare/whole_functions.h"

#include "engine/graph/xla_marks.h"
#include <algorithm>
#include <map>
#include <set>

namespace jitscope::live {
namespace {

using Names = std::set<std::string>;

/// Paint counts as a name of its own, since that may be all that tells two calls of one function apart.
void addName(Names& names, std::string_view name, const Node& node) {
    names.insert(withoutCounters(name));
    if (const AttrValue& compile = node.attrs[paintAttrs::compile]) {
        names.insert(concat(withoutCounters(name), compile.isTrue() ? " in " : " out ",
                            node.attrs[paintAttrs::scope].asString()));
    }
}

/// From 0 to 1.
double likeness(const Names& first, const Names& second) {
    const auto shared = std::ranges::count_if(first, [&](const std::string& name) { return second.contains(name); });
    return static_cast<double>(shared) / static_cast<double>(std::max({first.size(), second.size(), std::size_t{1}}));
}

void append(Graph& joined, const Graph& dump, const std::string& prefix, bool isRepeated) {
    for (const Node& node : dump) {
        AttrMap attrs;
        if (const std::string& cluster = node.attrs["_XlaCluster"].asString(); !cluster.empty()) {
            attrs.set("_XlaCluster", AttrValue::ofString(isRepeated ? prefix + cluster : cluster));
        }
        joined.add({.name = prefix + node.name, .op = node.op, .device = node.device, .attrs = std::move(attrs)});
    }
}

} // namespace

Graph joinDumps(const Prediction& prediction, std::span<const Graph> dumps) {
    const GraphOf<RewrittenId>& graph = prediction.graph;
    std::map<RewrittenId, Names> predicted{{RewrittenId(), {}}};
    for (const RewrittenId id : graph.ids()) {
        addName(predicted[wholeCallAround(graph[id])], nameInOwnGraph(graph, id), graph[id]);
    }
    std::vector<Names> dumped(dumps.size());
    for (std::size_t i = 0; i < dumps.size(); ++i) {
        std::ranges::for_each(dumps[i], [&](const Node& node) { addName(dumped[i], node.name, node); });
    }

    Graph joined;
    std::vector<bool> isTaken(dumps.size());
    for (const auto& [call, names] : predicted) {
        // Two calls can share one instance, so a dump that is taken still serves if no other is as like.
        std::vector<std::pair<double, bool>> fits;
        for (std::size_t i = 0; i < dumps.size(); ++i) {
            fits.emplace_back(likeness(names, dumped[i]), !isTaken[i]);
        }
        // A function in a branch that was not taken has no dump.
        constexpr double leastLikeness = 0.5;
        const auto best = std::ranges::max_element(fits);
        if (best != fits.end() && (!call || best->first >= leastLikeness)) {
            const auto index = static_cast<std::size_t>(best - fits.begin());
            append(joined, dumps[index], call ? graph[call].name + '/' : "", isTaken[index]);
            isTaken[index] = true;
        }
    }
    const auto isClustered = [](const Node& node) { return !node.attrs["_XlaCluster"].asString().empty(); };
    for (std::size_t i = 0; i < dumps.size(); ++i) {
        if (!isTaken[i] && std::ranges::any_of(dumps[i], isClustered)) {
            append(joined, dumps[i], concat("unforeseen_function_", i, '/'), false);
        }
    }
    return joined;
}

} // namespace jitscope::live
