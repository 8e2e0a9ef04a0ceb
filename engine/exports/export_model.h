#pragma once

#include "engine/formats/disk/outputs.h"
#include "engine/predict/prediction.h"

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

namespace jitscope {

struct ExportOptions {
    /// As OutputRules::overwrite.
    bool overwrite = false;
    /// Also writes the predicted cluster of each node as _XlaCluster, for TensorBoard to colour by.
    bool recordClusters = false;
    /// As OutputRules::inputs, besides the files of the model.
    std::vector<std::filesystem::path> inputs;
};

struct ExportResult {
    /// As Model::format, or "python".
    std::string format;
    /// Stored nodes that were changed or added.
    std::size_t changedNodes = 0;
    std::size_t copiedFunctions = 0;
    /// What the user should know, one sentence each.
    std::vector<std::string> warnings;
};

/// Whether exportModel() writes this path: .pb, .pbtxt and .meta (each also with .gz), .py, or a folder.
bool isModelExportPath(const std::filesystem::path& path);

/// Writes the model with the project's edits and nothing else changed; a path without an extension, or an existing
/// folder, gets a SavedModel. What was at `path` is replaced whole or left as it was. Throws WouldOverwrite, another
/// Usage or File error, or a Model error when an edit could not be applied.
ExportResult exportModel(const Prediction& prediction, const std::filesystem::path& path,
                         const ExportOptions& options = {}, const Job& job = {});

/// For any file that is made from a model's graph.
OutputRules outputRulesFor(const Model& model, const Project& project, bool overwrite,
                           const std::vector<std::filesystem::path>& otherInputs = {});

} // namespace jitscope
