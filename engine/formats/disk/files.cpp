#include "engine/formats/disk/files.h"

#include "engine/formats/disk/replacement.h"
#include "engine/formats/disk/text_encoding.h"
#include "engine/graph/basics/text.h"
#include "engine/process/clean_up.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

namespace jitscope {
namespace {

namespace fs = std::filesystem;

std::string lastFailure() { return lowered(std::generic_category().message(errno)); }

} // namespace

Error fileError(const fs::path& path, std::string_view cause) {
    return {Error::Kind::File, concat(path.string(), ": ", cause)};
}

// Opening without blocking keeps a named pipe from hanging the program.
InputFile::InputFile(fs::path path)
    : m_path(std::move(path)), m_descriptor(::open(m_path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (m_descriptor < 0) {
        throw fileError(m_path, lastFailure());
    }
    struct stat status{};
    if (::fstat(m_descriptor, &status) != 0 || !S_ISREG(status.st_mode)) {
        ::close(m_descriptor);
        throw fileError(m_path, S_ISDIR(status.st_mode) ? "is a folder, not a file" : "is not a regular file");
    }
    m_size = static_cast<std::uint64_t>(status.st_size);
}

InputFile::~InputFile() { ::close(m_descriptor); }

void InputFile::read(std::uint64_t offset, std::span<char> buffer) const {
    while (!buffer.empty()) {
        const ssize_t count = ::pread(m_descriptor, buffer.data(), buffer.size(), static_cast<off_t>(offset));
        if (count > 0) {
            buffer = buffer.subspan(static_cast<std::size_t>(count));
            offset += static_cast<std::uint64_t>(count);
        } else if (count == 0 || errno != EINTR) {
            throw fileError(m_path, count == 0 ? "the file is truncated" : lastFailure());
        }
    }
}

std::string InputFile::readUpTo(std::uint64_t offset, std::size_t count) const {
    std::string bytes(std::min<std::uint64_t>(count, m_size - std::min(offset, m_size)), '\0');
    read(offset, bytes);
    return bytes;
}

std::string readFile(const fs::path& path, const Job& job) {
    constexpr std::size_t pieceBytes = std::size_t{1} << 24U;
    const InputFile file(path);
    if (file.size() > maxFileBytes) {
        throw fileError(path, "the file is past the limit of 2 GiB");
    }
    std::string bytes;
    bytes.reserve(file.size());
    while (bytes.size() < file.size()) {
        job.throwIfStopped();
        const std::size_t offset = bytes.size();
        bytes.resize(std::min<std::uint64_t>(offset + pieceBytes, file.size()));
        file.read(offset, std::span(bytes).subspan(offset));
    }
    return bytes;
}

std::string readTextFile(const fs::path& path) {
    std::string bytes = readFile(path);
    refuseUnmarkedWideText(bytes, path);
    return decodeText(std::move(bytes));
}

void writeFile(const fs::path& path, std::string_view content) {
    std::FILE* file = std::fopen(path.c_str(), "wbe");
    if (file == nullptr) {
        throw writeError(path, lastFailure());
    }
    const bool written = content.empty() || std::fwrite(content.data(), content.size(), 1, file) == 1;
    if (std::fclose(file) != 0 || !written) {
        throw writeError(path, lastFailure());
    }
}

void writeFileAtomically(const fs::path& path, std::string_view content) {
    replaceAtomically(path, [&](const fs::path& temporary) { writeFile(temporary, content); });
}

void replaceAtomically(const fs::path& path, const std::function<void(const fs::path& temporary)>& write) {
    Replacement replacement;
    replacement.add(path, write);
    replacement.commit();
}

std::string extensionOf(const fs::path& path) { return lowered(path.extension().native()); }

bool isWithin(const fs::path& path, const fs::path& folder) {
    std::error_code error;
    fs::path at = fs::weakly_canonical(fs::absolute(path, error), error);
    for (; at.has_relative_path() && !fs::equivalent(at, folder, error); at = at.parent_path()) {
    }
    return fs::equivalent(at, folder, error);
}

bool isFile(const fs::path& path) {
    std::error_code error;
    return fs::is_regular_file(path, error);
}

bool isFolder(const fs::path& path) {
    std::error_code error;
    return fs::is_directory(path, error);
}

TemporaryFolder::TemporaryFolder(const fs::path& parent) {
    CleanUpList list;
    std::string pattern = parent / ".jitscope-XXXXXX";
    if (::mkdtemp(pattern.data()) == nullptr) {
        throw writeError(parent, lastFailure());
    }
    m_path = pattern;
    list.addFolder(m_path);
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(m_path, ignored);
    CleanUpList().forgetFolder(m_path);
}

} // namespace jitscope
