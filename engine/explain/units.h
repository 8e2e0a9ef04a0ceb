#pragma once

#include "engine/predict/prediction.h"

#include <string>
#include <vector>

namespace jitscope {

/// Code that XLA has to compile as one, or else the run fails.
struct MustCompileUnit {
    /// The jit_compile call, or the first node of the compile region. Invalid when the unit is the whole entry.
    NodeId node;
    std::string name;
    /// Its outermost nodes, which lie in one body of the painted graph.
    std::vector<NodeId> members;
};

/// The outermost units that the entry runs, in the order of the painted graph.
std::vector<MustCompileUnit> mustCompileUnits(const Prediction& prediction);
/// The entry, as though it had jit_compile=True.
MustCompileUnit wholeEntry(const Prediction& prediction);

} // namespace jitscope
