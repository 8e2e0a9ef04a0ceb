#pragma once

#include "engine/graph/basics/job.h"

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace jitscope {

struct ChildExit {
    /// Why it could not be started; empty if it was.
    std::string startFailure;
    /// "exit status 3" or "signal 9"; empty for success.
    std::string failure;
};

/// Runs a program, found on PATH unless it has a slash, without a shell. `onLine` gets each line of its stdout, and
/// its stderr goes to `errorFile`. Its stdin stays open and silent until this returns. Stopping the job kills it.
ChildExit runChild(const std::vector<std::string>& arguments, const std::filesystem::path& errorFile,
                   const std::function<void(std::string_view line)>& onLine, const Job& job);

} // namespace jitscope
