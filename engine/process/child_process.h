#pragma once

#include "engine/graph/basics/job.h"

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// The only place that starts other programs. runChild() runs one to its end. One that answers many requests takes
/// startChild(), an exchangeWith() for each request, and endChild().
namespace jitscope {

struct ChildOptions {
    /// The program, found on PATH unless it has a slash, and its arguments. No shell reads them.
    std::vector<std::string> arguments;
    /// Changes to our own environment. A variable without a value is removed.
    std::map<std::string, std::optional<std::string>> environment;
    /// Gets its stderr.
    std::filesystem::path errorFile = "/dev/null";
    /// The system ends it after this much processor time, even if we were killed first. 0 for no limit.
    unsigned cpuSeconds = 0;
};

/// A handle, whose owner calls endChild() once.
struct Child {
    int id = -1;
    /// Our end of its stdin and stdout.
    int socket = -1;
};

using ChildDeadline = std::chrono::steady_clock::time_point;

/// Throws a std::system_error when the program cannot be started.
[[nodiscard]] Child startChild(const ChildOptions& options);

enum class Exchange : std::uint8_t { Answered, Ended, TimedOut };

/// Writes `request` to its stdin and gives `onOutput` its stdout, piece by piece, until that returns true for a whole
/// answer. Throws Cancelled when the job is stopped. None of the outcomes ends the child.
Exchange exchangeWith(Child child, std::string_view request, const std::function<bool(std::string_view)>& onOutput,
                      ChildDeadline deadline, const Job& job);

/// Kills what is left of it and of the programs that it started. Returns "exit status 3" or "signal 9", and nothing
/// if it had succeeded.
std::string endChild(Child child);

struct ChildExit {
    /// Why it could not be started; empty if it was.
    std::string startFailure;
    /// As endChild() gives it, or "no answer in time".
    std::string failure;
};

/// `onLine` gets each line of its stdout. Its stdin stays open and silent, and nothing of it outlives this call.
ChildExit runChild(const ChildOptions& options, const std::function<void(std::string_view line)>& onLine,
                   const Job& job, ChildDeadline deadline = ChildDeadline::max());

} // namespace jitscope
