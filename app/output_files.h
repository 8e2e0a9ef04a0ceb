#pragma once

#include "engine/prepare/entry.h"
#include "engine/runtime/session.h"

#include <filesystem>
#include <string>
#include <vector>

/// The .npy files that `run --out` writes.
namespace jitscope {

/// Names come from the model, so none may lead out of the folder or replace another's file.
std::vector<std::string> fileNamesOf(const std::vector<Entry::Tensor>& fetches);
/// Throws a Usage error if one of the files of any step is that feed.
void refuseToReplace(const std::filesystem::path& feed, const std::filesystem::path& out,
                     const std::vector<std::string>& files, int steps);
/// Replaces all the files or none.
void saveOutputs(const std::vector<runtime::Output>& outputs, const std::filesystem::path& folder,
                 const std::vector<std::string>& files);

} // namespace jitscope
