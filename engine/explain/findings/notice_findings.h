#pragma once

#include "engine/explain/findings/finding.h"
#include "engine/predict/prediction.h"

#include <vector>

namespace jitscope {

/// What readers and passes recorded about the model as a whole: its failure, why it was left alone, and the notices,
/// those of one code in one entry when they are many.
std::vector<Finding> noticeFindings(const Prediction& prediction);

} // namespace jitscope
