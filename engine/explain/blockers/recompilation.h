#pragma once

#include "engine/explain/facts/units.h"
#include "engine/explain/figures/cluster_table.h"
#include "engine/explain/findings/finding.h"

#include <span>
#include <vector>

/// What makes XLA compile the same code again, traced to the model's inputs.
namespace jitscope {

/// For each cluster, one key for each source. `shapes` are those of the rewritten graph.
IdVector<ClusterId, std::vector<CompilationKey>> compilationKeys(const Prediction& prediction, const Shapes& shapes);
/// A few will-recompile findings that cover every key.
std::vector<Finding> recompilationFindings(const Prediction& prediction, const Shapes& shapes);

/// The same for the shapes that enter code that must be compiled. `shapes` are those of the written graph.
std::vector<Finding> unitShapeFindings(const Prediction& prediction, const Shapes& shapes,
                                       std::span<const MustCompileUnit> units);

} // namespace jitscope
