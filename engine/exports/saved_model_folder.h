#pragma once

#include "engine/formats/model.h"

#include <array>
#include <filesystem>
#include <string_view>

namespace jitscope {

class Replacement;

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
/// model's own folder only the message is replaced. Refuses a folder that holds anything but a SavedModel.
void writeSavedModel(const Model& model, const StoredGraph& stored, const SavedModelContent& content,
                     const std::filesystem::path& folder, const Job& job);

/// Adds the files of the model's checkpoint that exist, the index last.
void copyCheckpoint(const Checkpoint& checkpoint, const std::filesystem::path& prefix, Replacement& replacement,
                    const Job& job);

/// Variables and assets are not kept in memory. Throws a File error if those on disk no longer belong to the graph.
void checkBelongingsAreIntact(const Model& model, const StoredGraph& stored);

} // namespace jitscope
