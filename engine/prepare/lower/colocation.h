#pragma once

#include "engine/prepare/draft.h"

#include <string>

namespace jitscope {

/// Nodes that have to be on one device.
struct Colocation {
    /// The full name that they ask for; null for none.
    const std::string* request = nullptr;
    /// They hold an argument or a resource, which is where it is whatever the others ask for.
    bool isFirm = false;
    bool fitsHost = true;
    bool fitsGpu = true;
    bool prefersHost = false;
};

/// Joins the nodes that resources, references and `_class` attributes tie together.
class Colocations {
public:
    /// `requests` has the full name that each node asks for. Equal names must be the same pointer.
    Colocations(const Draft& draft, const IdVector<DraftId, const std::string*>& requests);

    /// The same node for all of one group.
    DraftId leaderOf(DraftId id);
    const Colocation& groupOf(DraftId id) { return m_groups[leaderOf(id)]; }

private:
    enum class Tie : std::uint8_t { Resource, Wish };

    void tie(DraftId source, DraftId follower, Tie kind);
    void tieResources(DraftId id);
    void tieByName();
    void keepStringListsOnHost();

    const Draft& m_draft;
    std::vector<DraftId> m_nodes;
    IdVector<DraftId, DraftId> m_parents;
    IdVector<DraftId, Colocation> m_groups;
};

} // namespace jitscope
