#pragma once

#include "engine/explain/findings/finding.h"
#include "engine/predict/prediction.h"

#include <string>
#include <vector>

/// Findings and settings as labelled lines of plain text, which the terminal and the HTML report each lay out.
namespace jitscope {

struct Field {
    /// Empty for a line that continues the one before.
    std::string label;
    std::string text;
};

struct FindingText {
    /// The first sentence of the message.
    std::string headline;
    /// The rest of it, then where, how, and what to do.
    std::vector<Field> fields;
};

/// Unless `complete`, long lists of nodes are cut short.
FindingText findingText(const Prediction& prediction, const Finding& finding, bool complete);
/// The entry, the flags and the passes that a prediction used.
std::vector<Field> settingsText(const Prediction& prediction);

} // namespace jitscope
