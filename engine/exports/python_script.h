#pragma once

#include "engine/predict/prediction.h"

#include <string>
#include <vector>

namespace jitscope {

/// A Python module with the TF_XLA_FLAGS line and the code that gives the project's result in the user's own source.
/// `warnings` gets the edits that only a change to that source can make. Throws a Model error when painting failed.
std::string pythonScript(const Prediction& prediction, std::vector<std::string>* warnings = nullptr);

} // namespace jitscope
