#pragma once

#include <cstdint>
#include <filesystem>

namespace jitscope {

/// A file that says "in use" while this lives. The system lets go when the process ends, however it ends, so a file
/// that a crash has left behind is free. It never waits, and it also excludes other threads.
class LockFile {
public:
    enum class State : std::uint8_t {
        Held,
        HeldElsewhere,
        /// The file cannot be made, or its file system has no locks.
        Unavailable
    };

    explicit LockFile(std::filesystem::path path);
    LockFile(const LockFile&) = delete;
    LockFile& operator=(const LockFile&) = delete;
    ~LockFile();

    [[nodiscard]] State state() const { return m_state; }

private:
    std::filesystem::path m_path;
    int m_descriptor = -1;
    State m_state = State::Unavailable;
};

} // namespace jitscope
