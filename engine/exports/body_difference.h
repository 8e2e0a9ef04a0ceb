#pragma once

#include "engine/formats/writing/graph_edits.h"
#include "engine/graph/functions/written_graph.h"

namespace jitscope {

/// What turns `before` into `after`, sorted by name. A value of kind None stands for a removal.
std::vector<Attr> attrDifference(const AttrMap& before, const AttrMap& after);

/// What painting did to one body, as an edit of the graph or function that the file stores for it. `painted` is a
/// changed copy of `written`. Throws a Usage error for a change that a function cannot express.
BodyEdit bodyDifference(const WrittenGraph& written, const WrittenGraph& painted, BodyId body);

/// The position in the file of a node that is stored, and so no argument, result or addition.
std::size_t storedPosition(const WrittenGraph& written, WrittenId node);

} // namespace jitscope
