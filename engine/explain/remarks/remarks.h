#pragma once

#include "engine/explain/findings/finding.h"
#include "engine/prepare/shapes/infer_shapes.h"

#include <optional>
#include <span>
#include <vector>

/// What XLA compiles, and still does not do as plain TensorFlow does. `shapes` are those of the written graph.
namespace jitscope {

namespace codes {
inline constexpr Code otherResults{"other-results"};
inline constexpr Code slowUnderXla{"slow-under-xla"};
} // namespace codes

/// One remark for all the compiled nodes that can give other results.
std::optional<Finding> otherResultsRemark(const Prediction& prediction, const Shapes& shapes,
                                          std::span<const WrittenId> compiled);

/// One remark for the compiled nodes that XLA's CPU back end runs badly, if they have enough of the work to matter.
std::optional<Finding> slowOpsRemark(const Prediction& prediction, const Shapes& shapes,
                                     std::span<const WrittenId> compiled);

/// Both.
std::vector<Finding> remarksOn(const Prediction& prediction, const Shapes& shapes, std::span<const WrittenId> compiled,
                               KernelTable table);

/// A dropped-by-xla for the checks that XLA drops only because of the project's edits, with a fix that keeps them out.
std::vector<Finding> lostCheckFindings(const Prediction& prediction);

} // namespace jitscope
