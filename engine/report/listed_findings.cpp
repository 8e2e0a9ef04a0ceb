#include "engine/report/listed_findings.h"

#include "engine/graph/basics/distinct.h"
#include "engine/report/html_text.h"

#include <algorithm>

namespace jitscope {

std::vector<ListedFinding> listedFindings(const Analysis& analysis) {
    std::vector<ListedFinding> listed;
    for (const Finding& finding : analysis.findings) {
        if (finding.code != codes::blocksJitCompile) {
            listed.push_back({&finding});
        }
    }
    if (analysis.entryBlockers) {
        for (const Finding& finding : *analysis.entryBlockers) {
            if (finding.severity == Severity::Error) {
                listed.push_back({&finding, true});
            }
        }
    }
    std::ranges::stable_sort(listed, {}, [](const ListedFinding& each) { return each.finding->severity; });
    return listed;
}

std::vector<WrittenId> nodesNamedBy(const Finding& finding) {
    std::vector<WrittenId> nodes{finding.node};
    for (const std::vector<WrittenId>* list : {&finding.instances, &finding.path, &finding.related}) {
        std::copy_n(list->begin(), std::min(list->size(), markup::mostRows), std::back_inserter(nodes));
    }
    std::erase(nodes, WrittenId());
    return distinct(std::move(nodes));
}

} // namespace jitscope
