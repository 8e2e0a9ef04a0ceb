#include "engine/cluster/sweeps.h"

#include "engine/cluster/codes.h"

#include <algorithm>
#include <deque>
#include <limits>

namespace jitscope::cluster {
namespace {

using Role = Group::Role;

std::vector<VertexId> homesByDescendingRank(const Groups& groups) {
    std::vector<VertexId> homes = groups.cycles().byRank();
    std::erase_if(homes, [&](VertexId id) { return !groups.holdsGroup(id); });
    std::ranges::reverse(homes);
    return homes;
}

void copyConsumers(const Groups& groups, VertexId producer, std::vector<VertexId>& consumers) {
    consumers.clear();
    for (const CycleGraph::Link link : groups.cycles().successors(producer)) {
        if (groups.holdsGroup(link.other)) {
            consumers.push_back(link.other);
        }
    }
}

/// Calls `attempt(producer, consumer)` for each edge from one of `homes` to a group, for as long as `goOn()`.
/// Returns the homes that it did not come to.
template <typename Attempt, typename GoOn>
std::span<const VertexId> sweep(const Groups& groups, std::span<const VertexId> homes, const Job& job,
                                const Attempt& attempt, const GoOn& goOn) {
    for (std::vector<VertexId> consumers; !homes.empty() && goOn(); homes = homes.subspan(1)) {
        job.throwIfStopped();
        copyConsumers(groups, homes.front(), consumers);
        for (const VertexId consumer : consumers) {
            attempt(groups.homeOf(homes.front()), consumer);
        }
    }
    return homes;
}

/// Over all groups, from the end of the graph to its start.
template <typename Attempt> void sweep(const Groups& groups, const Job& job, const Attempt& attempt) {
    sweep(groups, homesByDescendingRank(groups), job, attempt, [] { return true; });
}

/// The main sweep, or a part of it. It stops early once keeping TensorFlow's ranks has cost more than `effortLimit`.
std::span<const VertexId> mainSweep(Groups& groups, std::span<const VertexId> homes, const Job& job,
                                    std::size_t effortLimit = std::numeric_limits<std::size_t>::max()) {
    const auto attempt = [&](VertexId producer, VertexId consumer) {
        if (groups[consumer].role != Role::FinalNoOp && groups[producer].role != Role::Counter) {
            groups.tryMerge(producer, consumer);
        }
    };
    return sweep(groups, homes, job, attempt, [&] { return groups.cycles().repairEffort() < effortLimit; });
}

/// One entry for each edge between groups. Its code is empty where the two could merge.
std::vector<GroupRefusal> survey(Groups& groups, const Job& job) {
    std::vector<GroupRefusal> edges;
    sweep(groups, job, [&](VertexId producer, VertexId consumer) {
        edges.push_back({.producer = producer, .consumer = consumer, .code = groups.refusal(producer, consumer)});
    });
    return edges;
}

/// Ranks only order the sweeps that follow the main one, and no order matters if those have at most one merge to make.
/// Gives nothing, and leaves the groups as they were, if they have more.
std::optional<std::vector<GroupRefusal>> finishWithLooseRanks(Groups& groups, std::span<const VertexId> homes,
                                                              const Job& job) {
    Groups trial = groups;
    trial.loosenRanks();
    mainSweep(trial, homes, job);
    const auto canMerge = [](const GroupRefusal& edge) { return !edge.code; };
    std::vector<GroupRefusal> edges = survey(trial, job);
    if (std::ranges::count_if(edges, canMerge) == 1) {
        const auto last = std::ranges::find_if(edges, canMerge);
        trial.tryMerge(last->producer, last->consumer);
        edges = survey(trial, job);
    }
    if (std::ranges::any_of(edges, canMerge)) {
        return std::nullopt;
    }
    groups = std::move(trial);
    return edges;
}

std::vector<GroupRefusal> mergeInSweeps(Groups& groups, const Job& job) {
    sweep(groups, job, [&](VertexId producer, VertexId consumer) {
        if (groups[consumer].role == Role::ShapeOp) {
            groups.tryMerge(producer, consumer);
        }
    });

    // Several times what real models need.
    constexpr std::size_t effortPerVertex = 32;
    const std::vector<VertexId> homes = homesByDescendingRank(groups);
    const std::span<const VertexId> rest = mainSweep(groups, homes, job, effortPerVertex * groups.cycles().size());
    if (auto refusals = rest.empty() ? std::nullopt : finishWithLooseRanks(groups, rest, job)) {
        return std::move(*refusals);
    }
    mainSweep(groups, rest, job);
    sweep(groups, job, [&](VertexId producer, VertexId consumer) { groups.tryMerge(producer, consumer); });

    std::vector<GroupRefusal> refusals;
    sweep(groups, job, [&](VertexId producer, VertexId consumer) {
        const Code code = groups.tryMerge(producer, consumer);
        if (!code) {
            throw PassFailure(codes::errorNotMaximal, "RET_CHECK failure in the clustering pass: !changed");
        }
        refusals.push_back({.producer = producer, .consumer = consumer, .code = code});
    });
    return refusals;
}

std::vector<GroupRefusal> mergeFromQueue(Groups& groups, const Job& job) {
    groups.loosenRanks();
    std::deque<VertexId> queue;
    for (const VertexId id : IdRange<VertexId>(groups.cycles().size())) {
        if (groups.holdsGroup(id)) {
            queue.push_back(id);
        }
    }
    for (std::vector<VertexId> consumers; !queue.empty(); queue.pop_front()) {
        job.throwIfStopped();
        const VertexId producer = groups.homeOf(queue.front());
        copyConsumers(groups, producer, consumers);
        if (std::ranges::any_of(consumers, [&](VertexId consumer) { return !groups.tryMerge(producer, consumer); })) {
            queue.push_back(queue.front());
        }
    }

    std::vector<GroupRefusal> refusals = survey(groups, job);
    for (GroupRefusal& refusal : refusals) {
        refusal.code = refusal.code ? refusal.code : codes::notRetried;
    }
    return refusals;
}

} // namespace

std::vector<GroupRefusal> mergeGroups(Groups& groups, Rules rules, const Job& job) {
    return rules == Rules::Legacy ? mergeFromQueue(groups, job) : mergeInSweeps(groups, job);
}

} // namespace jitscope::cluster
