#pragma once

#include "engine/runtime/examination.h"
#include "ui/panels/widgets/row_model.h"

namespace jitscope {

/// The list of the Run panel. The key of a row at the top is its group's; below, Row::item is a position in the
/// inputs or the outputs.
namespace runGroups {
inline constexpr QLatin1StringView inputs{"inputs"};
inline constexpr QLatin1StringView outputs{"outputs"};
inline constexpr QLatin1StringView failure{"failure"};
} // namespace runGroups

/// `result` may be null. Only nodes below `nodeCount` can be revealed.
std::shared_ptr<const Row> runRows(const std::vector<runtime::Input>& inputs, const runtime::FeedSources& sources,
                                   const runtime::Examination* result, std::size_t nodeCount);

QString millisecondsText(double seconds);

} // namespace jitscope
