#pragma once

#include "app/model_options.h"
#include "engine/explain/findings/finding.h"
#include "engine/predict/prediction.h"

#include <span>
#include <string_view>

/// Findings in a terminal, laid out like a compiler's. Colour is used only on a TTY, and not when NO_COLOR is set.
namespace jitscope {

void printHeading(std::string_view text);
/// "   flags: text", with the labels of successive lines aligned.
void printField(std::string_view label, std::string_view text);
/// The entry, the flags and the passes that a prediction used.
void printSettings(const Prediction& prediction);
/// Unless `complete`, long lists of nodes are cut short.
void printFindings(const Prediction& prediction, std::span<const Finding> findings, bool complete);

/// For the commands that list no findings: says on stderr which edits match nothing, or followed a renamed node.
void warnOfIdleEdits(const Prediction& prediction);
/// For commands that have no prediction at hand.
void warnOfIdleEdits(const OpenedModel& opened, const Job& job = {});

/// Throws a Model error when TensorFlow would fail on the prediction's graph.
void throwIfFailed(const Prediction& prediction);

} // namespace jitscope
