#pragma once

#include "engine/predict/prediction.h"
#include "engine/scopes/edit.h"

#include <span>

namespace jitscope {

/// The one way to change a project. `shown` is the prediction that the edits were chosen on; it may lag behind the
/// project. Edits that change nothing give an equal project. Throws a Usage error for one that cannot be made.
///
/// Flags that are left to the model depend on its paint, so an edit of the paint sets them to what they were.
Project applyEdits(const Project& project, std::span<const Edit> edits, const Prediction& shown);

} // namespace jitscope
