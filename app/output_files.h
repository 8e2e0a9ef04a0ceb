#pragma once

#include "engine/formats/disk/outputs.h"
#include "engine/prepare/entry.h"
#include "engine/runtime/session.h"

#include <filesystem>
#include <string>
#include <vector>

namespace jitscope {

/// The folder of `run --out`, which holds the .npy files of one run. An earlier run's go when the first step is saved.
/// The user's files stay.
class ResultFolder {
public:
    /// Changes nothing yet. Throws WouldOverwrite for a file of the user's that any step would replace, or that would
    /// pass for a result.
    ResultFolder(std::filesystem::path folder, const std::vector<Entry::Tensor>& fetches, int steps, OutputRules rules);

    /// Saves all the files of a step or none.
    void save(int step, const std::vector<runtime::Output>& outputs);

private:
    void examine(const std::filesystem::path& folder, bool isInRun);

    std::filesystem::path m_folder;
    std::vector<std::string> m_names;
    OutputRules m_rules;
    std::vector<std::filesystem::path> m_earlierResults;
};

} // namespace jitscope
