#pragma once

#include "engine/predict/prediction.h"

#include <string>
#include <string_view>

namespace jitscope {

/// Stands in a command for the project's file, whose name a prediction does not know.
inline constexpr std::string_view projectPlaceholder = "PROJECT";

/// Whether the project holds more than settings, so that options alone cannot describe it.
bool needsProjectFile(const Project& project);

/// `jitscope VERB` with the model and the set-up of a prediction, as a shell takes it.
std::string measuringCommand(std::string_view verb, const Prediction& prediction);

} // namespace jitscope
