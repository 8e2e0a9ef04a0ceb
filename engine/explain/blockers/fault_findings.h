#pragma once

#include "engine/explain/findings/finding.h"
#include "engine/explain/rehearsal/step.h"

#include <string>

namespace jitscope {

/// Faults of one kind may share a finding.
std::string kindOf(const Prediction& prediction, const rehearsal::Fault& fault);
Finding wordFault(const Prediction& prediction, const rehearsal::Record& record, const rehearsal::Fault& fault);

/// For the Optional ops of a branch's gradient: adds that only the saved gradient fails.
void noteSavedGradient(Finding& finding);

/// Whether it is a doubt that the shape or the value of an input would settle.
bool asksForInput(const Finding& finding);

} // namespace jitscope
