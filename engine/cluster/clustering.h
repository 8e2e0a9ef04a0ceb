#pragma once

#include "engine/graph/basics/code.h"
#include "engine/graph/basics/ids.h"
#include "engine/graph/basics/notice.h"

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace jitscope {

using ClusterId = Id<struct ClusterTag>;
/// Candidates merge into groups; a group that is big enough becomes a cluster.
using GroupId = Id<struct GroupTag>;

struct Cluster {
    std::string name;
    /// In the order of TensorFlow's node ids. Never empty.
    std::vector<RewrittenId> nodes;
    std::string device;
};

/// Why two groups that an edge joins stayed apart. There is one for each such pair of groups.
struct Refusal {
    Code code;
    /// The ends of one edge between them.
    RewrittenId producer;
    RewrittenId consumer;
};

/// Details behind a refusal, worked out on request from what the pass recorded. Safe to use from any thread.
class Evidence {
public:
    Evidence() = default;
    Evidence(const Evidence&) = delete;
    Evidence& operator=(const Evidence&) = delete;
    virtual ~Evidence() = default;

    /// A shortest way from the group of `from` to the group of `to` that leaves both: the cycle that merging them
    /// would close. Neighbours in it are joined by an edge, or share a group or a loop. Empty when there is none.
    [[nodiscard]] virtual std::vector<RewrittenId> detour(RewrittenId from, RewrittenId to) const = 0;
    /// When a node is alive, in words: "always", "when cond/pred is true". `name` gives the name to use for a node.
    [[nodiscard]] virtual std::string condition(RewrittenId node,
                                                const std::function<std::string(RewrittenId)>& name) const = 0;
    /// A path from a resource write in the group of `from` to a read in the group of `to`; empty when there is none.
    [[nodiscard]] virtual std::vector<RewrittenId> hazard(RewrittenId from, RewrittenId to) const = 0;
    /// A path from a node to the consumer that needs its value at compile time; empty when none does.
    [[nodiscard]] virtual std::vector<RewrittenId> constantDemand(RewrittenId node) const = 0;
    /// The scope that counted for the node's group; empty for none.
    [[nodiscard]] virtual std::string scope(RewrittenId node) const = 0;
    /// The first test that a merge of the two nodes' groups would fail, whether or not an edge joins them; empty if
    /// they would pass all, or if one is no candidate.
    [[nodiscard]] virtual Code obstacle(RewrittenId first, RewrittenId second) const = 0;
};

/// What the clustering passes decided.
struct Clustering {
    IdVector<ClusterId, Cluster> clusters;
    /// Invalid for a node that is left out.
    IdVector<RewrittenId, ClusterId> clusterOf;
    /// Set for exactly the nodes that are left out; see engine/cluster/codes.h.
    IdVector<RewrittenId, Code> reasonOf;
    /// Invalid for a node that is no candidate.
    IdVector<RewrittenId, GroupId> groupOf;
    std::vector<Refusal> refusals;
    /// Null when the pass ended before it merged anything.
    std::shared_ptr<const Evidence> evidence;
    /// Set when TensorFlow would fail, with its text and, for a cycle, the path. Nothing is clustered then.
    std::optional<NoticeAbout<RewrittenId>> failure;
    /// Set for a cycle that stops TensorFlow from loading the graph although the pass itself would not notice it.
    std::optional<NoticeAbout<RewrittenId>> loadFailure;
    /// The cycle that made TensorFlow leave the graph alone, for the reason loop-frame-cycle.
    std::vector<RewrittenId> loopFrameCycle;
    bool jitIsOn = false;
    double markSeconds = 0;
};

} // namespace jitscope
