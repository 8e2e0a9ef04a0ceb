#pragma once

#include "engine/graph/basics/error.h"

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string_view>
#include <vector>

namespace jitscope {

Error writeError(const std::filesystem::path& path, std::string_view cause);

/// Replaces files and folders that belong together. All are written and flushed beside their targets before the first
/// is swapped in, so a failure to write one leaves every old one as it was. Links are followed, and an old one's
/// permissions and owner are kept. Every failure is a File error that names the target and the cause.
class Replacement {
public:
    Replacement();
    Replacement(const Replacement&) = delete;
    Replacement& operator=(const Replacement&) = delete;
    /// Drops what was not committed.
    ~Replacement();

    using Write = std::function<void(const std::filesystem::path& temporary)>;
    using Finish = std::function<void(const std::filesystem::path& temporary, const std::filesystem::path& target)>;

    /// `write` creates a file or a folder at a temporary path, which has the extension of `path`. `finish` sees it
    /// with the old one's permissions, and the real path that it is going to have.
    void add(const std::filesystem::path& path, const Write& write, const Finish& finish = {});
    /// A file that would not fit the new ones.
    void remove(const std::filesystem::path& path);
    /// Removes those, then swaps the new ones in, in the order in which they were added. Ctrl-C waits for all of it.
    void commit();

    /// Whether it is the hidden folder in which a replacement is prepared. One that a killed process has left behind
    /// is removed by the next replacement beside it.
    static bool isStagingFolder(const std::filesystem::path& path);

private:
    class Staging;
    struct Item {
        /// As the user gave it.
        std::filesystem::path path;
        std::filesystem::path target;
        std::filesystem::path fresh;
    };

    void swapIn();

    /// By the folder of the targets.
    std::map<std::filesystem::path, std::unique_ptr<Staging>> m_stagings;
    std::vector<Item> m_items;
    std::vector<std::filesystem::path> m_removed;
};

} // namespace jitscope
