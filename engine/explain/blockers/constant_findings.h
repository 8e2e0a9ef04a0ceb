#pragma once

#include "engine/explain/blockers/constant_trace.h"
#include "engine/explain/findings/finding_groups.h"
#include "engine/predict/prediction.h"

namespace jitscope {

/// Adds a not-a-constant or a will-recompile for the inputs of a compiled node that XLA needs as constants.
/// The trace must outlive the groups.
void checkConstantInputs(const Prediction& prediction, ConstantTrace& trace, WrittenId id, FindingGroups& groups);

/// Adds what else XLA needs fixed: the sizes of tensor lists, and the shapes of branches and loop variables.
void checkFixedShapes(const Prediction& prediction, const Shapes& shapes, ValueFlow& flow, WrittenId id,
                      FindingGroups& groups);

} // namespace jitscope
