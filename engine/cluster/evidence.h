#pragma once

#include "engine/cluster/clustering.h"
#include "engine/cluster/groups.h"
#include "engine/cluster/loop_vertices.h"

#include <memory>

namespace jitscope::cluster {

/// The state in which the pass ended.
struct PassRecord {
    std::shared_ptr<const Topology> topology;
    ConstantDemand demand;
    Deadness deadness;
    PerVertex<ResourceAccess> access;
    LoopVertices loopVertices;
    Groups groups;
};

std::shared_ptr<const Evidence> keepAsEvidence(PassRecord record);

} // namespace jitscope::cluster
