#pragma once

#include "engine/formats/reading/model_source.h"

#include <optional>

/// Pairs graphs with weights in a folder of checkpoints. Training often writes the graph, which never changes, only
/// once: model-0.meta then serves model-100.index too. `entries` are those of the folder.
namespace jitscope {

/// The checkpoint with that prefix and the graph that goes with it, if there is one.
std::optional<ModelSource> pairCheckpoint(const std::filesystem::path& prefix,
                                          const std::vector<std::filesystem::path>& entries);

/// The checkpoint to take from a folder: `latest`, which its "checkpoint" file names, or else the highest step. Nothing
/// in a folder without .meta files. Throws a File error when the graph of that checkpoint is in doubt.
std::optional<ModelSource> chooseCheckpoint(const std::optional<std::filesystem::path>& latest,
                                            const std::vector<std::filesystem::path>& entries);

/// A graph that was saved without a step and has no weights of its name, as model.meta, gets the latest of model-N.
ModelSource pairMetaGraph(const std::filesystem::path& meta, const std::optional<std::filesystem::path>& latest,
                          const std::vector<std::filesystem::path>& entries);

} // namespace jitscope
