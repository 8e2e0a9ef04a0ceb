#pragma once

#include "engine/graph/basics/notice.h"
#include "engine/graph/functions/written_graph.h"

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

/// Compile regions in the form that xla.compile gives them, made from nodes that already exist.
namespace jitscope {

struct RegionPlan {
    /// Of one body, by ascending id.
    std::vector<WrittenId> members;
    std::optional<Notice> refusal;
};

/// Picks the nodes of a selection that go into a region, and checks that they can be one unit beside the regions
/// that the graph already has.
RegionPlan planRegion(const WrittenGraph& written, std::string_view name, std::span<const WrittenId> selection);

/// What the project holds, in the ids of one graph.
struct RegionRequest {
    std::string name;
    std::vector<WrittenId> selection;
};

/// Makes, in order, each region that can be made, and returns the first refusal. `fetched` names tensors and nodes of
/// the top-level graph that have to stay outside under their names.
std::optional<Notice> addRegions(WrittenGraph& written, std::span<const RegionRequest> requests,
                                 std::span<const std::string> fetched, const Job& job = {});

/// Stops the loops and branches at and below a node from being lowered, as Python does in code that must be compiled.
/// XLA cannot compile what a session's Grappler would make of them.
void keepControlFlowWhole(WrittenGraph& written, WrittenId node);

/// What TensorFlow objects to in the regions of a graph.
std::vector<Notice> checkRegions(const WrittenGraph& written);

} // namespace jitscope
