#pragma once

#include "engine/graph/functions/written_graph.h"

#include <string>

namespace jitscope {

/// Why XLA has no kernel for a node, and the way round it.
struct KernelAdvice {
    /// A clause that can follow "because". It says so when the type is at fault and not the op.
    std::string reason;
    std::string remedy;
};
KernelAdvice adviseOnKernel(const Node& node, KernelTable table);

/// The op that a generated gradient op was made for, told from its name; invalid for any other node.
/// It searches the whole graph.
WrittenId forwardOpOf(const WrittenGraph& written, WrittenId id);

} // namespace jitscope
