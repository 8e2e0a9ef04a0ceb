#pragma once

#include "engine/explain/facts/lazy_shapes.h"
#include "engine/explain/findings/finding.h"

#include <vector>

namespace jitscope {

/// Puts every predicted cluster through the check of code that must be compiled. A cluster that XLA refuses gives a
/// cluster-fails, whose fix keeps the culprits out; one that it may refuse gives a cannot-tell.
std::vector<Finding> clusterFindings(const Prediction& prediction, const LazyShapes& shapes, const Job& job = {});

} // namespace jitscope
