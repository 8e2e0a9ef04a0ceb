#pragma once

#include "engine/graph/functions/written_graph.h"

#include <span>
#include <vector>

namespace jitscope {

/// Pairs nodes of two graphs whose surroundings look the same, widest surroundings first. Names play no part. Nodes
/// that look alike are paired in file order, and only if both sides have as many.
std::vector<std::pair<WrittenId, WrittenId>> matchByStructure(const WrittenGraph& before,
                                                              std::span<const WrittenId> ofBefore,
                                                              const WrittenGraph& after,
                                                              std::span<const WrittenId> ofAfter);

} // namespace jitscope
