#pragma once

#include "engine/scopes/settings.h"

#include <set>
#include <string>

namespace jitscope {

/// The user's edits: a small value, apart from the model. Undo, saving and comparing act on it alone.
struct Project {
    /// Op types that are never compiled.
    std::set<std::string> excludedOps;
    Settings settings;
    bool operator==(const Project&) const = default;
};

} // namespace jitscope
