#pragma once

#include "engine/predict/prediction.h"

#include <span>
#include <string>
#include <vector>

namespace jitscope {

/// Code that XLA has to compile as one, or else the run fails.
struct MustCompileUnit {
    /// The jit_compile call, or the first node of the compile region. Invalid when the unit is the whole entry.
    WrittenId node;
    std::string name;
    /// Its outermost nodes, which lie in one body of the painted graph.
    std::vector<WrittenId> members;
    /// The _xla_compile_id of a region; otherwise empty.
    std::string region;

    [[nodiscard]] bool isCall() const { return node && region.empty(); }
};

/// The outermost units that the entry runs, in the order of the painted graph.
std::vector<MustCompileUnit> mustCompileUnits(const Prediction& prediction);
/// The entry, as though it had jit_compile=True.
MustCompileUnit wholeEntry(const Prediction& prediction);
/// For each node, the position of the unit that holds it at any depth, or -1.
IdVector<WrittenId, int> unitPositions(const WrittenGraph& painted, std::span<const MustCompileUnit> units);

/// For each written node, whether XLA is given it: in a cluster, or in a unit. A function that is compiled keeps even
/// the nodes that are never run.
IdVector<WrittenId, bool> compiledNodes(const Prediction& prediction);
/// Those of them that are run.
std::vector<WrittenId> compiledAndRun(const Prediction& prediction);

/// The node that a cluster holds for this one: itself, or the call, branch or loop around it.
WrittenId clusterMemberFor(const Prediction& prediction, WrittenId id);

} // namespace jitscope
