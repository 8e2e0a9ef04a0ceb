#include "engine/scopes/project.h"

#include <algorithm>

namespace jitscope {

const Scope* Project::findScope(ScopeId id) const {
    const auto found = std::ranges::find(scopes, id, &Scope::id);
    return id && found != scopes.end() ? &*found : nullptr;
}

Scope* Project::findScope(ScopeId id) {
    const auto found = std::ranges::find(scopes, id, &Scope::id);
    return id && found != scopes.end() ? &*found : nullptr;
}

const Scope& Project::outermost(const Scope& scope) const {
    const Scope* outer = &scope;
    // Parents come first, so one backward sweep meets every ancestor.
    for (auto each = scopes.rbegin(); each != scopes.rend() && outer->parent; ++each) {
        if (each->id == outer->parent) {
            outer = &*each;
        }
    }
    return *outer;
}

bool Project::isWithin(ScopeId inner, ScopeId outer) const {
    for (auto each = scopes.rbegin(); each != scopes.rend() && inner && inner != outer; ++each) {
        if (each->id == inner) {
            inner = each->parent;
        }
    }
    return inner && inner == outer;
}

bool Project::hasEdits() const {
    return !scopes.empty() || !excludedOps.empty() || !overrides.empty() || !regions.empty() ||
           !jitCompileCalls.empty() || !erasedNodes.empty() || !erasedPaints.empty();
}

} // namespace jitscope
