#include "engine/formats/files.h"

#include "engine/graph/text.h"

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

Error writeError(const fs::path& path, std::string_view cause) {
    return fileError(path, concat("cannot be written: ", cause));
}

/// Where a write to `path` lands, also when it is a link to a file that does not exist yet.
fs::path followLinks(const fs::path& path) {
    constexpr int maxLinks = 40;
    fs::path target = fs::absolute(path.has_filename() ? path : path.parent_path());
    for (int links = 0; fs::is_symlink(target) && links < maxLinks; ++links) {
        target = target.parent_path() / fs::read_symlink(target);
    }
    target = fs::weakly_canonical(target);
    return target.has_filename() ? target : target.parent_path();
}

bool flush(const fs::path& path) {
    const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return false;
    }
    // Some file systems cannot flush a folder.
    const bool flushed = ::fsync(descriptor) == 0 || errno == EINVAL;
    return ::close(descriptor) == 0 && flushed;
}

void flushAll(const fs::path& folder) {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
        if (!flush(entry.path())) {
            throw writeError(entry.path(), lastFailure());
        }
    }
}

void replaceFolder(const fs::path& fresh, const fs::path& target) {
    if (::renameat2(AT_FDCWD, fresh.c_str(), AT_FDCWD, target.c_str(), RENAME_EXCHANGE) == 0) {
        return;
    }
    // Without an exchange, the old folder waits under a visible name until the new one is in place.
    const fs::path old = concat(target.string(), ".old", fresh.parent_path().filename().string());
    fs::rename(target, old);
    if (std::rename(fresh.c_str(), target.c_str()) != 0) {
        const std::string cause = lastFailure();
        fs::rename(old, target);
        throw writeError(target, cause);
    }
    std::error_code ignored;
    fs::remove_all(old, ignored);
}

void checkReplaceable(const fs::path& path, const fs::path& target, fs::file_status old) {
    if (!isFolder(target.parent_path())) {
        throw writeError(path, "its folder does not exist");
    }
    if (fs::exists(old) && !fs::is_regular_file(old) && !fs::is_directory(old)) {
        throw writeError(path, "it is not a regular file");
    }
    // The mode is looked at too, because it says what the owner wants even where root could write.
    constexpr fs::perms anyWrite = fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write;
    if (fs::exists(old) && (::access(target.c_str(), W_OK) != 0 || (old.permissions() & anyWrite) == fs::perms::none)) {
        throw writeError(path, "it is read-only");
    }
    if (::access(target.parent_path().c_str(), W_OK) != 0) {
        throw writeError(path, "its folder is read-only");
    }
}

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

std::string readTextFile(const fs::path& path) { return decodeText(readFile(path)); }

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
    const fs::path shown = path.has_filename() ? path : path.parent_path();
    fs::path fresh;
    try {
        const fs::path target = followLinks(path);
        const fs::file_status old = fs::status(target);
        checkReplaceable(path, target, old);
        const TemporaryFolder staging(target.parent_path());
        fresh = staging.path() / fs::path(target.filename()).replace_extension(shown.extension());
        write(fresh);
        flushAll(staging.path());
        if (fs::exists(old)) {
            if (fs::is_directory(old) != fs::is_directory(fresh)) {
                throw writeError(path, fs::is_directory(old) ? "it is a folder" : "it is a file, not a folder");
            }
            std::error_code unsupported;
            fs::permissions(fresh, old.permissions(), unsupported);
        }
        if (fs::is_directory(old)) {
            replaceFolder(fresh, target);
        } else {
            fs::rename(fresh, target);
        }
        flush(target.parent_path());
    } catch (const fs::filesystem_error& error) {
        throw writeError(path, lowered(error.code().message()));
    } catch (const Error& error) {
        // The user knows only the name that they gave.
        std::string message = error.what();
        if (!fresh.empty() && message.starts_with(fresh.native())) {
            message.replace(0, fresh.native().size(), shown.native());
        }
        throw Error(error.kind(), message, error.code());
    }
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
    std::string pattern = parent / ".jitscope-XXXXXX";
    if (::mkdtemp(pattern.data()) == nullptr) {
        throw writeError(parent, lastFailure());
    }
    m_path = pattern;
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(m_path, ignored);
}

} // namespace jitscope
