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

Fetch parseFetch(std::string_view text) {
    const std::size_t equals = text.rfind('=');
    return equals == std::string_view::npos
               ? Fetch{.tensor = std::string(text)}
               : Fetch{std::string(text.substr(0, equals)), std::string(text.substr(equals + 1))};
}

std::string toString(const Fetch& fetch) {
    const bool isBare = fetch.name.empty() && fetch.tensor.find('=') == std::string::npos;
    return isBare ? fetch.tensor : concat(fetch.name, '=', fetch.tensor);
}

std::span<const std::string_view> optimizerNames() {
    static constexpr auto names = std::to_array<std::string_view>(
        {"arithmetic_optimization", "common_subgraph_elimination", "constant_folding", "dependency_optimization",
         "function_optimization", "implementation_selector", "layout_optimizer", "loop_optimization", "meta_optimizer",
         "model_pruning", "remapping", "shape_optimization"});
    return names;
}

} // namespace jitscope
