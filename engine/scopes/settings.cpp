#include "engine/scopes/settings.h"

#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"

#include <algorithm>
#include <array>

namespace jitscope {
namespace {

using NamedPass = std::pair<std::string_view, bool Passes::*>;
constexpr auto namedPasses = std::to_array<NamedPass>({{"lower", &Passes::lower},
                                                       {"optimize", &Passes::optimize},
                                                       {"clone", &Passes::clone},
                                                       {"scope", &Passes::scope},
                                                       {"mark", &Passes::mark},
                                                       {"decluster", &Passes::decluster}});

} // namespace

Passes Passes::parse(std::string_view list) {
    Passes passes;
    for (const std::string_view item : split(list, ',')) {
        const auto* const found = std::ranges::find(namedPasses, trimmed(item), &NamedPass::first);
        if (found == namedPasses.end()) {
            throw Error(Error::Kind::Usage,
                        concat("there is no pass '", trimmed(item), "'; the passes are ", join(all().names(), ", ")));
        }
        passes.*found->second = true;
    }
    return passes;
}

std::vector<std::string> Passes::names() const {
    std::vector<std::string> result;
    for (const auto& [name, enabled] : namedPasses) {
        if (this->*enabled) {
            result.emplace_back(name);
        }
    }
    return result;
}

} // namespace jitscope
