#pragma once

#include "engine/explain/findings/finding.h"

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace jitscope {

/// Collects faults node by node, and words only one finding for each group of them.
class FindingGroups {
public:
    FindingGroups(const WrittenGraph& painted, std::size_t mostEntries)
        : m_painted(painted), m_mostEntries(mostEntries) {}

    /// Faults of one `kind` may share an entry. `word` makes the finding, and is called for few nodes.
    void add(const std::string& kind, WrittenId node, std::function<Finding()> word);

    /// While that gives at most `mostEntries`, each node of the file has its own entry, which covers every call that
    /// reaches it. Beyond that, each kind has one. Entries are in the order of their first faults.
    [[nodiscard]] std::vector<Finding> findings() const;

private:
    struct Fault {
        std::size_t kind = 0;
        WrittenId node;
        std::function<Finding()> word;
    };

    const WrittenGraph& m_painted;
    std::size_t m_mostEntries;
    std::map<std::string, std::size_t> m_kinds;
    std::vector<Fault> m_faults;
};

} // namespace jitscope
