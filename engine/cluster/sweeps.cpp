#include "engine/cluster/sweeps.h"

#include "engine/cluster/codes.h"

#include <algorithm>
#include <deque>

namespace jitscope::cluster {
namespace {

using Role = Group::Role;

std::vector<VertexId> homesByDescendingRank(const Groups& groups) {
    // Ranks are distinct and below the number of vertices, so each is a place in the list.
    std::vector<VertexId> homes(groups.cycles().size());
    for (const VertexId id : IdRange<VertexId>(homes.size())) {
        if (groups.holdsGroup(id)) {
            homes[homes.size() - 1 - static_cast<std::size_t>(groups.cycles().rank(id))] = id;
        }
    }
    std::erase(homes, VertexId());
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

/// Calls `attempt(producer, consumer)` for each edge between groups, from the end of the graph to its start.
template <typename Attempt> void sweep(const Groups& groups, const Job& job, const Attempt& attempt) {
    std::vector<VertexId> consumers;
    for (const VertexId listed : homesByDescendingRank(groups)) {
        job.throwIfStopped();
        copyConsumers(groups, listed, consumers);
        for (const VertexId consumer : consumers) {
            attempt(groups.homeOf(listed), consumer);
        }
    }
}

std::vector<GroupRefusal> mergeInSweeps(Groups& groups, const Job& job) {
    sweep(groups, job, [&](VertexId producer, VertexId consumer) {
        if (groups[consumer].role == Role::ShapeOp) {
            groups.tryMerge(producer, consumer);
        }
    });
    sweep(groups, job, [&](VertexId producer, VertexId consumer) {
        if (groups[consumer].role != Role::FinalNoOp && groups[producer].role != Role::Counter) {
            groups.tryMerge(producer, consumer);
        }
    });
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

    std::vector<GroupRefusal> refusals;
    sweep(groups, job, [&](VertexId producer, VertexId consumer) {
        const Code code = groups.refusal(producer, consumer);
        refusals.push_back({.producer = producer, .consumer = consumer, .code = code ? code : codes::notRetried});
    });
    return refusals;
}

} // namespace

std::vector<GroupRefusal> mergeGroups(Groups& groups, Rules rules, const Job& job) {
    return rules == Rules::Legacy ? mergeFromQueue(groups, job) : mergeInSweeps(groups, job);
}

} // namespace jitscope::cluster
