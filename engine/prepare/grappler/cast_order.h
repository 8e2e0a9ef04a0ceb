#pragma once

#include "engine/prepare/draft.h"

#include <string>
#include <unordered_set>

namespace jitscope {

/// Swaps a conversion with an op that only moves elements, so that they are moved while they are smallest.
class CastOrder {
public:
    explicit CastOrder(Draft& draft);

    /// The node that stands for `id` from now on; invalid if nothing was swapped.
    DraftId improve(DraftId id);

private:
    Draft& m_draft;
    /// TensorFlow makes no swap whose copies would get a name that is taken.
    std::unordered_set<std::string> m_names;
};

} // namespace jitscope
