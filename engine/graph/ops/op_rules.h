#pragma once

#include "engine/graph/basics/text.h"

#include <string_view>
#include <unordered_map>

namespace jitscope {

/// A function for each of some op types.
template <typename Rule> class OpRules {
public:
    /// `ops` is a literal with names separated by spaces.
    void add(std::string_view ops, Rule rule) {
        for (const std::string_view op : split(ops, ' ')) {
            m_rules.emplace(op, rule);
        }
    }
    /// Null for an op without one.
    [[nodiscard]] Rule find(std::string_view op) const {
        const auto found = m_rules.find(op);
        return found == m_rules.end() ? nullptr : found->second;
    }

private:
    std::unordered_map<std::string_view, Rule> m_rules;
};

} // namespace jitscope
