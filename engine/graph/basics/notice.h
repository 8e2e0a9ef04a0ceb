#pragma once

#include "engine/graph/basics/code.h"
#include "engine/graph/basics/ids.h"

#include <cstdint>
#include <string>
#include <vector>

namespace jitscope {

enum class Severity : std::uint8_t { Error, Warning, Remark };

/// Something a reader or a pass saw, recorded where it was decided. Findings add the remedy and the stack.
/// Unless its holder says otherwise, the ids are those of the written graph.
struct Notice {
    Code code;
    Severity severity = Severity::Warning;
    std::string message;
    NodeId node;
    std::vector<NodeId> related;
    std::vector<NodeId> path;
};

} // namespace jitscope
