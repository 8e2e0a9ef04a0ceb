#pragma once

#include "engine/explain/findings/finding.h"
#include "engine/predict/prediction.h"

#include <span>
#include <string>
#include <string_view>
#include <vector>

/// The edits that findings offer.
namespace jitscope {

/// Sets the flags to those of the prediction, without the words that set `removed`, and with the word `added`.
Fix editFlags(const Prediction& prediction, std::string_view removed, std::string_view added);
Fix switchToScopesOnly();
Fix switchToAutoClustering();
Fix turnRemappingOff(const Prediction& prediction);

/// The edits that undo a cause for some nodes of the painted graph, best first. Empty when only the model can change.
std::vector<Fix> fixesFor(const Prediction& prediction, Code cause, std::span<const WrittenId> nodes);

} // namespace jitscope
