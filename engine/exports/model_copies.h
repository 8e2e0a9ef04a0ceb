#pragma once

#include "engine/graph/functions/written_graph.h"

#include <vector>

namespace jitscope {

/// An entry before and after painting.
struct PaintedEntry {
    WrittenGraph written;
    WrittenGraph painted;
};

/// A SavedModel may hold the model again: for another signature, or traced once more for a Python attribute. Finds
/// the functions that start such copies, by the names and ops of their nodes, and paints them as the entry is.
std::vector<PaintedEntry> paintCopies(const Graph& stored, const WrittenGraph& written, const WrittenGraph& painted,
                                      const Job& job);

} // namespace jitscope
