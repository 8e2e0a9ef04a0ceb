#include "engine/graph/ops/op_trait.h"

#include "engine/graph/basics/text.h"

#include <algorithm>

namespace jitscope {

bool OpTrait::matches(std::string_view name) const {
    return std::ranges::any_of(split(m_patterns, ' '), [&](std::string_view pattern) {
        const bool openStart = pattern.starts_with('*');
        const bool openEnd = pattern.ends_with('*');
        pattern.remove_prefix(openStart ? 1 : 0);
        pattern.remove_suffix(openEnd ? 1 : 0);
        if (openStart) {
            return openEnd ? name.find(pattern) != std::string_view::npos : name.ends_with(pattern);
        }
        return openEnd ? name.starts_with(pattern) : name == pattern;
    });
}

} // namespace jitscope
