#pragma once

#include "engine/explain/facts/lazy_shapes.h"
#include "engine/explain/facts/units.h"
#include "engine/explain/findings/finding.h"

#include <span>
#include <vector>

/// What makes XLA compile the same code again, traced to the model's inputs.
namespace jitscope {

/// Something that can differ between runs, and makes XLA compile a cluster again when it does.
struct CompilationKey {
    enum class Kind : std::uint8_t { Shape, Value };

    Kind kind = Kind::Shape;
    /// The cluster's input, in the rewritten graph.
    Endpoint input;
    /// The model input or the op that it is traced to, in the painted graph. Invalid when the trace is lost.
    WrittenId source;
    /// From the source to the node of the cluster that reads the input, in the rewritten graph. Empty if very long.
    std::vector<RewrittenId> rewrittenPath;
    /// "dimension 0 of 'frames'", "the value of 'depth'"
    std::string text;
};

/// For each cluster, one key for each source. `shapes` are those of the rewritten graph.
IdVector<ClusterId, std::vector<CompilationKey>> compilationKeys(const Prediction& prediction, const Shapes& shapes);
/// A few will-recompile findings that cover every key.
std::vector<Finding> recompilationFindings(const Prediction& prediction, const Shapes& shapes);

/// The same for the shapes that enter code that must be compiled. `shapes` are those of the written graph.
std::vector<Finding> unitShapeFindings(const Prediction& prediction, const Shapes& shapes,
                                       std::span<const MustCompileUnit> units);

} // namespace jitscope
