#pragma once

#include "engine/explain/findings/finding.h"
#include "engine/predict/prediction.h"

#include <span>
#include <string>
#include <string_view>
#include <vector>

/// The edits that findings offer.
namespace jitscope {

/// "--flag" of "--flag=value".
std::string_view flagName(std::string_view word);
/// The last word that sets a flag; empty when none does.
std::string_view findFlag(const XlaFlags& flags, std::string_view name);

/// Sets the flags to those of the prediction, without the words that set `removed`, and with the word `added`.
Fix editFlags(const Prediction& prediction, std::string_view removed, std::string_view added);
Fix switchToScopesOnly();
Fix switchToAutoClustering();
Fix turnRemappingOff();

/// The edits that undo a cause for some nodes of the painted graph, best first. Empty when only the model can change.
std::vector<Fix> fixesFor(const Prediction& prediction, Code cause, std::span<const NodeId> nodes);

} // namespace jitscope
