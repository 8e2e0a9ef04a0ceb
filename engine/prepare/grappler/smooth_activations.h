#pragma once

#include "engine/prepare/draft.h"

#include <optional>
#include <string_view>
#include <vector>

namespace jitscope {

/// An activation that is written out in several ops, and that oneDNN has one kernel for.
struct SmoothActivation {
    /// As fused_ops spells it: "_MklSwish", "Mish", "_FusedHardSwish", "GeluExact" or "GeluApproximate".
    std::string_view name;
    Endpoint input;
    /// Its nodes but the last. Nothing else reads them.
    std::vector<DraftId> inner;
    /// How many of its edges come from `input`.
    std::size_t reads = 0;
};

/// The activation that ends at a node. It is recognised by the function it computes, since earlier rewrites reorder
/// its factors.
std::optional<SmoothActivation> matchSmoothActivation(const Draft& draft, DraftId id);

} // namespace jitscope
