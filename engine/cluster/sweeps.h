#pragma once

#include "engine/cluster/groups.h"

#include <vector>

namespace jitscope::cluster {

/// Why two final groups, given by their homes, stayed apart.
struct GroupRefusal {
    VertexId producer;
    VertexId consumer;
    Code code;
};

/// Merges in TensorFlow's order, and returns one refusal for each edge of the cycle graph that still joins two groups.
std::vector<GroupRefusal> mergeGroups(Groups& groups, Rules rules, const Job& job);

} // namespace jitscope::cluster
