#pragma once

#include "engine/graph/basics/error.h"
#include "engine/graph/basics/job.h"

#include <cstddef>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>

/// Reading and writing whole files. Every failure is a File error that names the file and the cause.
namespace jitscope {

/// Protocol Buffers cannot hold a larger message. The limit applies to a file and to what it unpacks to.
inline constexpr std::size_t maxFileBytes = (std::size_t{1} << 31U) - 1;

/// "PATH: CAUSE".
Error fileError(const std::filesystem::path& path, std::string_view cause);

/// A regular file that is read piece by piece. It is not mapped, so that truncating it cannot crash the program.
class InputFile {
public:
    explicit InputFile(std::filesystem::path path);
    InputFile(const InputFile&) = delete;
    InputFile& operator=(const InputFile&) = delete;
    ~InputFile();

    /// When it was opened.
    [[nodiscard]] std::uint64_t size() const { return m_size; }
    /// Fills `buffer`, or throws when the file ends first.
    void read(std::uint64_t offset, std::span<char> buffer) const;
    /// Fewer bytes than `count` past size().
    [[nodiscard]] std::string readUpTo(std::uint64_t offset, std::size_t count) const;

private:
    std::filesystem::path m_path;
    int m_descriptor = -1;
    std::uint64_t m_size = 0;
};

std::string readFile(const std::filesystem::path& path, const Job& job = {});
/// As UTF-8 without a byte order mark. UTF-16 and UTF-32 are known by their mark, and refused without one.
std::string readTextFile(const std::filesystem::path& path);
/// What readTextFile() does to a file's bytes.
std::string decodeText(std::string bytes);

/// Creates a file in place, for use inside replaceAtomically().
void writeFile(const std::filesystem::path& path, std::string_view content);
/// The file is either replaced whole or left as it was. A link is followed, and permissions are kept.
void writeFileAtomically(const std::filesystem::path& path, std::string_view content);
/// The same for writers that want a path: `write` creates a file or a folder at a temporary path beside `path`,
/// which has the same extension. If it throws, nothing changes.
void replaceAtomically(const std::filesystem::path& path,
                       const std::function<void(const std::filesystem::path& temporary)>& write);

/// In lower case with its dot; empty for none.
std::string extensionOf(const std::filesystem::path& path);
/// Whether `path` is `folder` or lies below it, with links followed.
bool isWithin(const std::filesystem::path& path, const std::filesystem::path& folder);
/// These are false for whatever cannot be reached.
bool isFile(const std::filesystem::path& path);
bool isFolder(const std::filesystem::path& path);

/// A private folder that is removed, with what it holds, when this goes.
class TemporaryFolder {
public:
    explicit TemporaryFolder(const std::filesystem::path& parent = std::filesystem::temp_directory_path());
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;
    ~TemporaryFolder();

    [[nodiscard]] const std::filesystem::path& path() const { return m_path; }

private:
    std::filesystem::path m_path;
};

} // namespace jitscope
