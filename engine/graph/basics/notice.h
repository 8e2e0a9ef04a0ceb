#pragma once

#include "engine/graph/basics/code.h"
#include "engine/graph/basics/ids.h"

#include <cstdint>
#include <string>
#include <vector>

namespace jitscope {

enum class Severity : std::uint8_t { Error, Warning, Remark };

/// Something a reader or a pass saw, recorded where it was decided. Findings add the remedy and the stack.
template <typename IdType> struct NoticeAbout {
    Code code;
    Severity severity = Severity::Warning;
    std::string message;
    IdType node;
    std::vector<IdType> related;
    std::vector<IdType> path;
};

using Notice = NoticeAbout<WrittenId>;

} // namespace jitscope
