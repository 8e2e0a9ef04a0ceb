#pragma once

#include "engine/explain/findings/finding.h"
#include "engine/predict/prediction.h"

#include <string>
#include <vector>

/// The clustering pass's records in words. Ids are those of the rewritten graph.
namespace jitscope {

struct Reason {
    Code code;
    /// Can follow "because".
    std::string clause;
    std::string remedy;
    /// A cycle, a hazard or the way of a value.
    std::vector<RewrittenId> path;
    /// The node on that path that is at fault, if one is.
    RewrittenId culprit;
};

/// For a node that is left out.
Reason whyLeftOut(const Prediction& prediction, RewrittenId id);
/// For two candidates whose groups a test keeps apart. `producer` is the one that runs first.
Reason whyRefused(const Prediction& prediction, Code code, RewrittenId producer, RewrittenId consumer);

} // namespace jitscope
