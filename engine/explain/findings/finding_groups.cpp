#include "engine/explain/findings/finding_groups.h"

#include <set>
#include <tuple>

namespace jitscope {

void FindingGroups::add(const std::string& kind, WrittenId node, std::function<Finding()> word) {
    m_faults.push_back({m_kinds.emplace(kind, m_kinds.size()).first->second, node, std::move(word)});
}

std::vector<Finding> FindingGroups::findings() const {
    constexpr std::size_t mostEntriesOfKind = 4;
    using Place = std::tuple<std::size_t, std::string_view, std::string_view>;
    const auto placeOf = [&](const Fault& fault) {
        return Place(fault.kind, m_painted.functionOf(fault.node), m_painted.localName(fault.node));
    };
    std::vector<std::set<Place>> placesOfKind(m_kinds.size());
    std::size_t places = 0;
    for (const Fault& fault : m_faults) {
        std::set<Place>& seen = placesOfKind[fault.kind];
        places += seen.size() <= mostEntriesOfKind && seen.insert(placeOf(fault)).second ? 1 : 0;
    }

    std::vector<Finding> findings;
    std::map<Place, std::size_t> entries;
    std::set<std::pair<std::size_t, WrittenId>> listed;
    for (const Fault& fault : m_faults) {
        const bool apart = placesOfKind[fault.kind].size() <= mostEntriesOfKind && places <= m_mostEntries;
        const auto [entry, isNew] =
            entries.emplace(apart ? placeOf(fault) : Place(fault.kind, "", ""), findings.size());
        if (isNew) {
            findings.push_back(fault.word());
        }
        std::vector<WrittenId>& instances = findings[entry->second].instances;
        if (listed.emplace(entry->second, fault.node).second) {
            instances.push_back(fault.node);
        }
    }
    for (Finding& finding : findings) {
        if (finding.instances.size() == 1) {
            finding.instances.clear();
        }
    }
    return findings;
}

} // namespace jitscope
