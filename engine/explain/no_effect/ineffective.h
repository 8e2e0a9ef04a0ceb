#pragma once

#include "engine/explain/findings/finding.h"
#include "engine/predict/prediction.h"

#include <vector>

/// What the user asked for and TensorFlow silently does not do.
namespace jitscope {

/// Flags that are misspelt, overridden or idle, the spelling that decides fusion, and a JIT that is simply off.
std::vector<Finding> flagFindings(const Prediction& prediction);
/// Scopes that are ignored, that hold nothing compilable, or whose paint Grappler drops.
std::vector<Finding> scopeFindings(const Prediction& prediction);

} // namespace jitscope
