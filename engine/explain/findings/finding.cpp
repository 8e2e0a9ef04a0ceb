#include "engine/explain/findings/finding.h"

#include <algorithm>

namespace jitscope {

std::string_view severityName(Severity severity) {
    return severity == Severity::Error ? "error" : severity == Severity::Warning ? "warning" : "remark";
}

std::size_t errorCount(std::span<const Finding> findings) {
    std::size_t count = 0;
    for (const Finding& finding : findings) {
        if (finding.severity == Severity::Error) {
            count += std::max<std::size_t>(1, finding.instances.size());
        }
    }
    return count;
}

} // namespace jitscope
