#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace jitscope {

/// The files that a path stands for.
struct ModelSource {
    enum class Kind : std::uint8_t {
        Message, ///< One GraphDef, MetaGraph or SavedModel.
        Logs,    ///< Event files, the newest first.
        Dumps,   ///< Files with a graph each, the likeliest first.
    };

    Kind kind = Kind::Message;
    std::vector<std::filesystem::path> files;
    /// What was chosen, where a folder left a choice.
    std::string remark;
};

/// Takes a model's file, any file of a checkpoint or its prefix, or a folder. Throws a File error that says what the
/// path is when it leads to no graph.
ModelSource locateModel(const std::filesystem::path& path);

/// The path without its last extension and any ".gz" after that.
std::filesystem::path withoutExtension(std::filesystem::path path);

} // namespace jitscope
