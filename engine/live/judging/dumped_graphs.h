#pragma once

#include "engine/predict/prediction.h"

#include <span>

namespace jitscope::live {

/// TensorFlow dumps the entry and each function that it instantiates as graphs of their own, and says not which is
/// which. This gives the nodes of all, without edges, under the names that the prediction has for them.
Graph joinDumps(const Prediction& prediction, std::span<const Graph> dumps);

} // namespace jitscope::live
