#pragma once

#include "engine/cluster/topology.h"

#include <string>

namespace jitscope::cluster {

using FrameId = Id<struct FrameTag>;

struct Frame {
    std::string name;
    FrameId parent;
    /// The frame around it, or itself, whose parent is the root.
    FrameId outermost;
};

/// The loop that each node runs in. Enter and exit nodes belong to their loop.
struct LoopFrames {
    static constexpr FrameId root{0};

    IdVector<FrameId, Frame> frames;
    PerVertex<FrameId> frameOf;
};

/// Throws a PassFailure for loops that are not properly nested.
LoopFrames findLoopFrames(const NumberedGraph& graph);

} // namespace jitscope::cluster
