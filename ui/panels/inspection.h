#pragma once

#include "engine/graph/basics/ids.h"
#include "ui/panels/widgets/details_view.h"

#include <span>

namespace jitscope {

struct Analysis;

/// What the inspector says of a selection: the model for none, a node's fate and facts for one, why they are apart
/// for two, and a tally for more. It searches the graph, so it belongs on a worker.
/// `clusterColour` is that of the first node's cluster.
Paragraphs inspect(const Analysis& analysis, std::span<const WrittenId> selection, const QColor& clusterColour);

} // namespace jitscope
