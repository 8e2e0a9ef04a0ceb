#pragma once

#include "engine/graph/basics/text.h"
#include "engine/graph/ops/op_type.h"

#include <string_view>
#include <unordered_map>

namespace jitscope {

/// A function for each of some op types.
template <typename Rule> class OpRules {
public:
    /// `ops` is a literal with names separated by spaces.
    void add(std::string_view ops, Rule rule) {
        for (const std::string_view op : split(ops, ' ')) {
            m_rules.emplace(OpType(op), rule);
        }
    }
    /// Null for an op without one.
    [[nodiscard]] Rule find(OpType op) const {
        const auto found = m_rules.find(op);
        return found == m_rules.end() ? nullptr : found->second;
    }

private:
    std::unordered_map<OpType, Rule> m_rules;
};

} // namespace jitscope
