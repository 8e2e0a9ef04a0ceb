#pragma once

#include "engine/exports/verify.h"

namespace jitscope {

/// Fills in the clusters, the agreement and the mismatches from a graph that TensorFlow dumped with _XlaCluster set.
void compareWithLive(const Prediction& prediction, const Graph& live, Verification& result);

} // namespace jitscope
