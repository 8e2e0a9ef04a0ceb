#pragma once

#include "ui/canvas/outline/shown_graph.h"

#include <vector>

namespace jitscope {

/// A few painted nodes to be shown without the rest: what a finding is about.
struct Focus {
    /// May be invalid.
    WrittenId subject;
    std::vector<WrittenId> path;
    /// Each comes with the shortest way between it and the subject.
    std::vector<WrittenId> related;
    /// Also what feeds the subject, and what reads it.
    bool showsNeighbours = false;
};

struct FocusedGraph {
    std::vector<ShownId> nodes;
    /// They pass through the plumbing of functions, which is left out.
    std::vector<ShownEdge> edges;
    /// The steps of the path that no edge makes, such as those within a cluster.
    std::vector<std::pair<ShownId, ShownId>> leaps;
};

/// `shown` is the written graph.
FocusedGraph focusOn(const ShownGraph& shown, const Focus& focus);

} // namespace jitscope
