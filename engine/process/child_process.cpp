#include "engine/process/child_process.h"

#include "engine/graph/basics/text.h"
#include "engine/process/clean_up.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>
#include <utility>

namespace jitscope {
namespace {

std::vector<std::string> environmentFor(const ChildOptions& options) {
    std::vector<std::string> entries;
    for (char** own = environ; *own != nullptr; ++own) {
        if (const std::string entry = *own; !options.environment.contains(entry.substr(0, entry.find('=')))) {
            entries.push_back(entry);
        }
    }
    for (const auto& [name, value] : options.environment) {
        if (value) {
            entries.push_back(concat(name, '=', *value));
        }
    }
    return entries;
}

std::vector<char*> pointersTo(std::vector<std::string>& words) {
    std::vector<char*> pointers;
    for (std::string& word : words) {
        pointers.push_back(word.data());
    }
    pointers.push_back(nullptr);
    return pointers;
}

/// Returns an errno value, or 0. A fork would copy the page tables of a big model, which stalls every thread.
int spawn(const ChildOptions& options, int socket, pid_t& id) {
    std::vector<std::string> arguments = options.arguments;
    std::vector<std::string> environment = environmentFor(options);
    posix_spawn_file_actions_t files{};
    ::posix_spawn_file_actions_init(&files);
    ::posix_spawn_file_actions_adddup2(&files, socket, STDIN_FILENO);
    ::posix_spawn_file_actions_adddup2(&files, socket, STDOUT_FILENO);
    ::posix_spawn_file_actions_addopen(&files, STDERR_FILENO, options.errorFile.c_str(), O_WRONLY | O_CREAT | O_TRUNC,
                                       S_IRUSR | S_IWUSR);
    // A group of its own lets one signal reach a wrapper script and what that has started.
    posix_spawnattr_t attributes{};
    ::posix_spawnattr_init(&attributes);
    ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    const int error = ::posix_spawnp(&id, arguments.at(0).c_str(), &files, &attributes, pointersTo(arguments).data(),
                                     pointersTo(environment).data());
    ::posix_spawnattr_destroy(&attributes);
    ::posix_spawn_file_actions_destroy(&files);
    return error;
}

/// It is not reaped here, so that its id cannot pass to another process before endChild().
bool hasEnded(Child child, int options) {
    siginfo_t info{};
    while (::waitid(P_PID, static_cast<id_t>(child.id), &info, WEXITED | WNOWAIT | options) != 0) {
        if (errno != EINTR) {
            return true;
        }
    }
    return info.si_pid != 0;
}

bool isPassingFailure() { return errno == EAGAIN || errno == EINTR; }

/// Returns what is still to be sent, which is nothing once the child has closed its stdin.
std::string_view sendSome(Child child, std::string_view request) {
    const ssize_t count = ::send(child.socket, request.data(), request.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (count < 0) {
        return isPassingFailure() ? request : std::string_view();
    }
    return request.substr(static_cast<std::size_t>(count));
}

} // namespace

Child startChild(const ChildOptions& options) {
    CleanUpList list;
    // Unlike a pipe, a socket can be written to without SIGPIPE when the child has died.
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
        throw std::system_error(errno, std::generic_category());
    }
    pid_t id = -1;
    const int error = spawn(options, ends[1], id);
    ::close(ends[1]);
    if (error != 0) {
        ::close(ends[0]);
        throw std::system_error(error, std::generic_category());
    }
    list.addChild(id);
    if (const rlimit limit{options.cpuSeconds, options.cpuSeconds}; options.cpuSeconds > 0) {
        ::prlimit(id, RLIMIT_CPU, &limit, nullptr);
    }
    return {id, ends[0]};
}

Exchange exchangeWith(Child child, std::string_view request, const std::function<bool(std::string_view)>& onOutput,
                      ChildDeadline deadline, const Job& job) {
    constexpr int pollMilliseconds = 10;
    std::array<char, 16384> buffer{};
    while (true) {
        job.throwIfStopped();
        if (std::chrono::steady_clock::now() >= deadline) {
            return Exchange::TimedOut;
        }
        // Asked before reading, so that what it wrote last is not missed.
        const bool isOver = hasEnded(child, WNOHANG);
        request = request.empty() ? request : sendSome(child, request);
        const ssize_t count = ::recv(child.socket, buffer.data(), buffer.size(), MSG_DONTWAIT);
        if (count > 0) {
            if (onOutput({buffer.data(), static_cast<std::size_t>(count)})) {
                return Exchange::Answered;
            }
        } else if (isOver) {
            return Exchange::Ended;
        } else {
            // A closed socket is always ready, so then this only sleeps.
            const bool isOpen = count < 0 && isPassingFailure();
            pollfd watch{.fd = isOpen ? child.socket : -1,
                         .events = short(request.empty() ? POLLIN : POLLIN | POLLOUT)};
            ::poll(&watch, 1, pollMilliseconds);
        }
    }
}

std::string endChild(Child child) {
    ::kill(-child.id, SIGKILL);
    ::close(child.socket);
    hasEnded(child, 0);
    CleanUpList list;
    int status = 0;
    ::waitpid(child.id, &status, WNOHANG);
    list.forgetChild(child.id);
    if (WIFSIGNALED(status)) {
        return concat("signal ", WTERMSIG(status));
    }
    return WEXITSTATUS(status) != 0 ? concat("exit status ", WEXITSTATUS(status)) : "";
}

ChildExit runChild(const ChildOptions& options, const std::function<void(std::string_view line)>& onLine,
                   const Job& job, ChildDeadline deadline) {
    constexpr std::size_t longestLine = 4096;
    std::string line;
    const auto splitLines = [&](std::string_view output) {
        for (const char c : output) {
            if (c == '\n') {
                onLine(std::exchange(line, {}));
            } else if (line.size() < longestLine) {
                line += c;
            }
        }
        return false;
    };
    Child child;
    try {
        child = startChild(options);
    } catch (const std::system_error& error) {
        return {.startFailure = lowered(error.code().message())};
    }
    Exchange outcome = Exchange::Ended;
    try {
        outcome = exchangeWith(child, {}, splitLines, deadline, job);
    } catch (...) {
        endChild(child);
        throw;
    }
    const std::string failure = endChild(child);
    return {.failure = outcome == Exchange::TimedOut ? "no answer in time" : failure};
}

} // namespace jitscope
