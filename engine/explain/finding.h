#pragma once

#include "engine/graph/notice.h"
#include "engine/graph/written_graph.h"

#include <string>
#include <vector>

namespace jitscope {

/// One answer for the user. Ids are those of the prediction's painted graph.
struct Finding {
    Code code;
    Severity severity = Severity::Remark;
    /// Invalid for a finding about the whole graph or the settings.
    NodeId node;
    std::string message;
    std::string remedy;
    /// From the outside in, ending with the node at fault.
    std::vector<StackFrame> stack;
    std::vector<NodeId> path;
    std::vector<NodeId> related;
};

} // namespace jitscope
