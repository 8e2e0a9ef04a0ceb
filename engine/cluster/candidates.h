#pragma once

#include "engine/cluster/constants.h"
#include "engine/cluster/devices.h"

#include <memory>

namespace jitscope::cluster {

struct Candidacy {
    /// Empty for a candidate.
    Code rejection;
    /// The node or its callee asks to be compiled.
    bool isRequested = false;
};

/// Throws a PassFailure for an op-list flag that TensorFlow would refuse.
PerVertex<Candidacy> chooseCandidates(const NumberedGraph& graph, const Placement& placement,
                                      const ConstantDemand& demand, const std::shared_ptr<FunctionBodies>& bodies,
                                      const ClusterOptions& options, const Job& job);

} // namespace jitscope::cluster
