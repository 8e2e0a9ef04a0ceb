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
    /// The prefix of the checkpoint to go with a MetaGraph, where that is not the one of its own name.
    std::filesystem::path checkpoint;
    /// What was chosen, where a folder left a choice.
    std::string remark;
    /// What looks newer than that choice, but could not be used.
    std::string warning;
};

/// Takes a model's file, any file of a checkpoint or its prefix, or a folder. Throws a File error that says what the
/// path is when it leads to no graph.
ModelSource locateModel(const std::filesystem::path& path);

/// The path without its last extension and any ".gz" after that.
std::filesystem::path withoutExtension(std::filesystem::path path);

} // namespace jitscope
