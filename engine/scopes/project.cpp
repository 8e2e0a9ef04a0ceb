#include "engine/scopes/project.h"

#include <algorithm>
#include <array>
#include <span>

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

bool isColour(std::string_view text) {
    return text.size() == 7 && text[0] == '#' &&
           text.find_first_not_of("0123456789abcdefABCDEF", 1) == std::string_view::npos;
}

std::string unusedColour(const Project& project) {
    // Okabe and Ito's colours, then two of Paul Tol's. Colour-blind users can tell them apart.
    constexpr auto palette = std::to_array<std::string_view>(
        {"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#882255", "#999933"});
    // Only the latest scopes count, so that reading thousands of them is not quadratic.
    const auto latest = std::span(project.scopes).last(std::min(project.scopes.size(), 10 * palette.size()));
    return std::string(std::ranges::min(
        palette, {}, [&](std::string_view colour) { return std::ranges::count(latest, colour, &Scope::colour); }));
}

std::pair<std::string_view, std::string_view> splitMarks(std::string_view path) {
    const std::size_t count = std::min(path.find_first_not_of(strandedMark), path.size());
    return {path.substr(0, count), path.substr(count)};
}

} // namespace jitscope
