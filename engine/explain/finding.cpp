#include "engine/explain/finding.h"

namespace jitscope {

std::string_view severityName(Severity severity) {
    return severity == Severity::Error ? "error" : severity == Severity::Warning ? "warning" : "remark";
}

} // namespace jitscope
