#pragma once

#include "engine/graph/functions/written_graph.h"
#include "engine/prepare/draft.h"

#include <vector>

namespace jitscope {

/// Ties an entry's feeds, fetches and targets to the nodes of a draft.
class FeedsAndFetches {
public:
    /// Marks the nodes that the entry names. The draft must hold the entry's nodes, with nothing opened yet.
    FeedsAndFetches(Draft& draft, const WrittenGraph& written, const Entry& entry);

    /// Puts an _Arg in the place of each fed tensor and a _Retval after each fetched one, unless a function has them.
    void attach();
    /// Removes what the results and targets do not need.
    void prune();
    /// Replaces a function's body by one call that must be compiled.
    void compileWhole(const FunctionRef& function);

    [[nodiscard]] const BoundaryIn<DraftId>& boundary() const { return m_boundary; }

private:
    void attachFeeds();

    Draft& m_draft;
    const Entry& m_entry;
    std::vector<Endpoint> m_feeds;
    std::vector<Endpoint> m_fetches;
    /// A function's own, by position.
    std::vector<DraftId> m_results;
    BoundaryIn<DraftId> m_boundary;
};

} // namespace jitscope
