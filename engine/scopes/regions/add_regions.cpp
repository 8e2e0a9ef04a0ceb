// Makes many regions in time that is linear in the graph.

#include "engine/graph/xla_marks.h"
#include "engine/scopes/regions/site.h"

namespace jitscope {
namespace {

using Names = std::unordered_set<std::string>;

/// The regions on or behind a cycle, when each runs as one node. Only they can have a path that leaves and returns.
Names regionsOnCycles(const WrittenGraph& written) {
    const GraphOf<WrittenId>& graph = written.graph;
    std::map<std::pair<BodyId, std::string_view>, WrittenId> firstOfRegion;
    IdVector<WrittenId, WrittenId> unitOf;
    for (const WrittenId id : graph.ids()) {
        const std::string& region = graph[id].attrs[paintAttrs::region].asString();
        unitOf.add(region.empty() ? id : firstOfRegion.try_emplace({written.bodyOf[id], region}, id).first->second);
    }
    IdVector<WrittenId, std::vector<WrittenId>> followers(graph.size());
    IdVector<WrittenId, int> waiting(graph.size());
    for (const WrittenId id : graph.ids()) {
        forEachProducer(graph[id], [&](WrittenId producer) {
            if (unitOf[producer] != unitOf[id] && !graph[producer].is(OpFamily::NextIteration)) {
                followers[unitOf[producer]].push_back(unitOf[id]);
                ++waiting[unitOf[id]];
            }
        });
    }
    std::vector<WrittenId> ready = graph.ids().toVector();
    std::erase_if(ready, [&](WrittenId id) { return waiting[id] > 0; });
    for (std::size_t next = 0; next < ready.size(); ++next) {
        for (const WrittenId follower : followers[ready[next]]) {
            if (--waiting[follower] == 0) {
                ready.push_back(follower);
            }
        }
    }
    Names names;
    for (const auto& [region, first] : firstOfRegion) {
        if (waiting[first] > 0) {
            names.emplace(region.second);
        }
    }
    return names;
}

std::optional<Notice> addEach(WrittenGraph& written, std::span<const RegionRequest> requests,
                              std::span<const std::string> fetched, const Names& suspects, const Job& job) {
    regions::Site site(written, fetched);
    std::optional<Notice> first;
    for (const auto& [name, selection] : requests) {
        job.throwIfStopped();
        RegionPlan plan = regions::plan(site, name, selection, suspects.contains(name));
        if (!plan.refusal) {
            regions::build(site, written, name, plan.members);
        } else if (!first) {
            first = std::move(plan.refusal);
            first->message.insert(0, "compile region '" + name + "': ");
        }
    }
    return first;
}

} // namespace

RegionPlan planRegion(const WrittenGraph& written, std::string_view name, std::span<const WrittenId> selection) {
    regions::Site site(written, {});
    return regions::plan(site, name, selection, true);
}

std::optional<Notice> addRegions(WrittenGraph& written, std::span<const RegionRequest> requests,
                                 std::span<const std::string> fetched, const Job& job) {
    if (requests.empty()) {
        return std::nullopt;
    }
    // The search for a path that leaves a region and returns covers the whole graph, so one test stands for all.
    WrittenGraph trial = written;
    std::optional<Notice> refusal = addEach(trial, requests, fetched, {}, job);
    if (const Names suspects = regionsOnCycles(trial); !suspects.empty()) {
        return addEach(written, requests, fetched, suspects, job);
    }
    written = std::move(trial);
    return refusal;
}

} // namespace jitscope
