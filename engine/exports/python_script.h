#pragma once

#include "engine/predict/prediction.h"

#include <string>

namespace jitscope {

/// A Python module with the TF_XLA_FLAGS line and the code that gives the project's result in the user's own source.
std::string pythonScript(const Prediction& prediction);

} // namespace jitscope
