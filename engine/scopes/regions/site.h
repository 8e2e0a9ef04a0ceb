#pragma once

#include "engine/graph/structure/fanout.h"
#include "engine/scopes/regions.h"

#include <map>
#include <unordered_map>
#include <unordered_set>

namespace jitscope::regions {

/// What making a region has to look up in the whole graph. It is gathered once and kept current, so that each region
/// costs only its own size.
class Site {
public:
    Site(const WrittenGraph& written, std::span<const std::string> fetched);

    /// The edges that leave a node now, until the next call.
    std::span<const Use> usesOf(WrittenId id);
    /// Takes in the edges of a node that was added.
    void noteNode(WrittenId id);
    /// Takes in an input that was changed.
    void noteInput(WrittenId id, int position);

    const WrittenGraph& written;
    /// All false between regions.
    IdVector<WrittenId, bool> inside;
    std::unordered_set<std::string> regionNames;
    /// The local names that have a slash, by their body and the part before it.
    std::map<std::pair<BodyId, std::string>, std::vector<WrittenId>> nodesUnder;
    /// How many outputs of a top-level node are fetched, by its name.
    std::unordered_map<std::string_view, int> fetchedPorts;

private:
    IdVector<WrittenId, std::vector<Use>> m_uses;
};

/// Without `seeksDetour`, it does not look for a path that leaves the members and returns.
RegionPlan plan(Site& site, std::string_view name, std::span<const WrittenId> selection, bool seeksDetour);
/// Marks the members of an accepted plan and adds the nodes around them. `written` is the site's graph.
void build(Site& site, WrittenGraph& written, const std::string& name, std::span<const WrittenId> members);

} // namespace jitscope::regions
