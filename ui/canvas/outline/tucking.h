#pragma once

#include "ui/canvas/outline/shown_graph.h"

namespace jitscope {

/// A variable, or the argument through which a function gets one.
bool isVariableHandle(const Node& node);

/// The nodes that get no box of their own.
struct Tucking {
    /// The node that each is drawn as a part of, which is never tucked itself; invalid for those that get a box.
    /// Constants, variables, their reads and shape arithmetic go with a consumer.
    IdVector<ShownId, ShownId> hosts;
    /// Plumbing is what TensorFlow wraps around every function: its arguments and results, and the Identity and NoOp
    /// nodes before the results. It goes with the call, or with the output of the model, and edges pass through it.
    /// So they do through an Identity between two ops and, in the cluster view, through the gates of a loop.
    IdVector<ShownId, bool> isPlumbing;

    static Tucking none(const ShownGraph& shown);
    static Tucking of(const ShownGraph& shown);

    /// The edges between the nodes that get a box.
    [[nodiscard]] EdgeIndex visibleEdges(const ShownGraph& shown) const;
};

} // namespace jitscope
