#include "engine/exports/child_process.h"

#include "engine/graph/basics/text.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>
#include <utility>

namespace jitscope {
namespace {

class Pipe {
public:
    Pipe() {
        if (::pipe2(m_ends.data(), O_CLOEXEC) != 0) {
            throw std::system_error(errno, std::generic_category(), "pipe");
        }
    }
    Pipe(const Pipe&) = delete;
    Pipe& operator=(const Pipe&) = delete;
    ~Pipe() {
        ::close(m_ends[0]);
        ::close(m_ends[1]);
    }

    [[nodiscard]] int readEnd() const { return m_ends[0]; }
    [[nodiscard]] int writeEnd() const { return m_ends[1]; }

private:
    std::array<int, 2> m_ends{};
};

/// Never outlives its owner, whatever that throws.
class Child {
public:
    Child() = default;
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child() {
        if (m_id > 0) {
            ::kill(m_id, SIGKILL);
            ::waitpid(m_id, nullptr, 0);
        }
    }

    /// An errno value, or 0.
    int start(std::vector<std::string> arguments, int input, int output, const std::filesystem::path& errorFile) {
        std::vector<char*> pointers;
        for (std::string& argument : arguments) {
            pointers.push_back(argument.data());
        }
        pointers.push_back(nullptr);
        posix_spawn_file_actions_t actions{};
        ::posix_spawn_file_actions_init(&actions);
        ::posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
        ::posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
        ::posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, errorFile.c_str(), O_WRONLY | O_CREAT | O_TRUNC,
                                           S_IRUSR | S_IWUSR);
        pid_t id = 0;
        const int error = ::posix_spawnp(&id, pointers.front(), &actions, nullptr, pointers.data(), environ);
        ::posix_spawn_file_actions_destroy(&actions);
        m_id = error == 0 ? id : 0;
        return error;
    }

    bool hasEnded(int& status) {
        if (::waitpid(m_id, &status, WNOHANG) == 0) {
            return false;
        }
        m_id = 0;
        return true;
    }

private:
    pid_t m_id = 0;
};

} // namespace

ChildExit runChild(const std::vector<std::string>& arguments, const std::filesystem::path& errorFile,
                   const std::function<void(std::string_view line)>& onLine, const Job& job) {
    constexpr int pollMilliseconds = 50;
    constexpr std::size_t longestLine = 4096;
    const Pipe input;
    const Pipe output;
    Child child;
    if (const int error = child.start(arguments, input.readEnd(), output.writeEnd(), errorFile); error != 0) {
        return {.startFailure = lowered(std::generic_category().message(error))};
    }
    int status = 0;
    std::string line;
    std::array<char, longestLine> buffer{};
    // One more round after the end takes what it wrote last.
    for (bool ended = false, last = false; !last; ended = ended || child.hasEnded(status)) {
        job.throwIfStopped();
        last = ended;
        pollfd waiting{.fd = output.readEnd(), .events = POLLIN};
        const bool ready = ::poll(&waiting, 1, last ? 0 : pollMilliseconds) > 0;
        const ssize_t count = ready ? ::read(output.readEnd(), buffer.data(), buffer.size()) : 0;
        for (const char c : std::string_view(buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0)))) {
            if (c == '\n') {
                onLine(std::exchange(line, {}));
            } else if (line.size() < longestLine) {
                line += c;
            }
        }
    }
    return {.failure = WIFSIGNALED(status)        ? concat("signal ", WTERMSIG(status))
                       : WEXITSTATUS(status) != 0 ? concat("exit status ", WEXITSTATUS(status))
                                                  : ""};
}

} // namespace jitscope
