#pragma once

#include "engine/predict/prediction.h"

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

namespace jitscope {

struct ExportOptions {
    /// Allows the export to replace a file that the model was read from.
    bool overwriteInput = false;
    /// Also writes the predicted cluster of each node as _XlaCluster, for TensorBoard to colour by.
    bool recordClusters = false;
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
/// folder, gets a SavedModel. What was at `path` is replaced whole or left as it was. Throws a Usage or a File error,
/// or a Model error when an edit could not be applied.
ExportResult exportModel(const Prediction& prediction, const std::filesystem::path& path,
                         const ExportOptions& options = {}, const Job& job = {});

/// Whether writing `path` would replace something that the model was read from.
bool wouldOverwriteInput(const Model& model, const std::filesystem::path& path);
/// Throws a Usage error if it would.
void refuseToOverwriteInput(const Model& model, const std::filesystem::path& path);

} // namespace jitscope
