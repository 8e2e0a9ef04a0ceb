#pragma once

#include <filesystem>
#include <optional>

namespace jitscope {

struct Model;

/// Decides which files are a model's own, for its ops to read and for an export to copy. A model may come from
/// anyone, and so may its links.
///
/// A file is the model's when it really lies in the model's folder. When the graph's file is itself a link, the others
/// may follow it: into the same `blobs` folder of a download cache, or to the same names beside the real graph.
class ModelFolder {
public:
    explicit ModelFolder(const Model& model);

    /// Absolute. Empty for a model without files, which owns nothing.
    [[nodiscard]] const std::filesystem::path& path() const { return m_path; }
    /// Where a name really leads, if that is the model's; it need not exist. A relative one starts at the folder.
    [[nodiscard]] std::optional<std::filesystem::path> resolve(const std::filesystem::path& name) const;

private:
    std::filesystem::path m_path;
    std::filesystem::path m_realFolder;
    /// Where the graph's file really is.
    std::filesystem::path m_graphFolder;
};

} // namespace jitscope
