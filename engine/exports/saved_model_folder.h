#pragma once

#include "engine/formats/disk/outputs.h"
#include "engine/formats/model.h"

#include <array>
#include <filesystem>
#include <string_view>

namespace jitscope {

inline constexpr std::string_view fingerprintName = "fingerprint.pb";
/// What belongs to a SavedModel besides its message and that message's fingerprint.
inline constexpr auto savedModelParts = std::to_array<std::string_view>(
    {"variables", "assets", "assets.extra", "debug", "keras_metadata.pb", "tfhub_module.pb"});

struct SavedModelContent {
    std::string_view message;
    bool isText = false;
    /// The message is the model's own, so its fingerprint still holds.
    bool isUnchanged = false;
};

/// Writes a SavedModel with the model's variables and assets, replacing the folder whole or not at all. In the
/// model's own folder only the message is replaced. Refuses a folder that holds anything but a SavedModel,
/// whatever the rules say.
void writeSavedModel(const Model& model, const StoredGraph& stored, const SavedModelContent& content,
                     const std::filesystem::path& folder, OutputRules rules, const Job& job);

/// Writes a MetaGraph with the model's checkpoint beside it. Refuses a name that another checkpoint of the user's has,
/// whatever the rules say: they named only the graph's file.
void writeMetaGraph(const Model& model, const StoredGraph& stored, std::string_view content,
                    const std::filesystem::path& path, OutputRules rules, const Job& job);

/// Writes saved_model.pb or .pbtxt into the folder that TensorFlow will load it with. Refuses one that has another
/// model's variables, whatever the rules say.
void writeSavedModelMessage(const Model& model, const SavedModelContent& content, const std::filesystem::path& path,
                            const OutputRules& rules);

} // namespace jitscope
