#pragma once

#include "engine/graph/functions/written_graph.h"
#include "engine/scopes/project.h"

/// Tells when painting, or what follows it, need not be done again.
namespace jitscope {

/// Whether two projects differ only in what applyProject() does not read, such as colours and flags.
bool paintAlike(const Project& first, const Project& second);

/// Whether two paintings of one written graph have given the same graph.
bool arePaintedAlike(const WrittenGraph& first, const WrittenGraph& second);

} // namespace jitscope
