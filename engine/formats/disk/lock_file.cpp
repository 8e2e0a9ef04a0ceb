#include "engine/formats/disk/lock_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace jitscope {
namespace {

bool isStillAt(int descriptor, const std::filesystem::path& path) {
    struct stat opened{};
    struct stat named{};
    return ::fstat(descriptor, &opened) == 0 && ::lstat(path.c_str(), &named) == 0 && opened.st_ino == named.st_ino;
}

} // namespace

LockFile::LockFile(std::filesystem::path path)
    : m_path(std::move(path)), m_descriptor(::open(m_path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666)) {
    if (m_descriptor < 0) {
        return;
    }
    if (::flock(m_descriptor, LOCK_EX | LOCK_NB) == 0) {
        // Its last holder may have removed it since it was opened, and another may hold the new one.
        m_state = isStillAt(m_descriptor, m_path) ? State::Held : State::HeldElsewhere;
    } else if (errno == EWOULDBLOCK) {
        m_state = State::HeldElsewhere;
    }
}

LockFile::~LockFile() {
    if (m_descriptor < 0) {
        return;
    }
    if (m_state != State::HeldElsewhere) {
        ::unlink(m_path.c_str());
    }
    ::close(m_descriptor);
}

} // namespace jitscope
