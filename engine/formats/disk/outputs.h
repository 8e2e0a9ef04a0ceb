#pragma once

#include "engine/formats/disk/replacement.h"

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

/// Every file that a user names as an output is written through this. It replaces nothing of theirs unless they say
/// so, and shows nobody what the sources hide.
namespace jitscope {

struct OutputRules {
    /// The user has agreed to lose what is there. Without that, only an empty file or folder and Jitscope's own
    /// unchanged outputs are replaced.
    bool overwrite = false;
    /// Files and folders that the command reads. They are the user's, whoever wrote them.
    std::vector<std::filesystem::path> inputs;
    /// Files and folders that the output is made from. Nobody may read it who cannot read all of them.
    std::vector<std::filesystem::path> sources;
};

/// A Usage error that OutputRules::overwrite lifts.
class WouldOverwrite : public Error {
public:
    WouldOverwrite(const std::filesystem::path& path, const std::string& loss);

    /// What would be lost, as in "this would replace the input a.pb".
    [[nodiscard]] const char* loss() const { return m_loss.what(); }

private:
    /// Not a string, because copying an exception must not throw.
    std::runtime_error m_loss;
};

/// Throws WouldOverwrite. Writing checks this too; call it to refuse before long work.
void checkOutput(const std::filesystem::path& path, const OutputRules& rules);

/// Writes one file, whole or not at all. Throws WouldOverwrite or a File error.
void writeOutput(const std::filesystem::path& path, std::string_view content, const OutputRules& rules);

/// A Replacement that keeps to the rules, for folders and for files that belong together.
class Outputs {
public:
    explicit Outputs(OutputRules rules) : m_rules(std::move(rules)) {}

    void add(const std::filesystem::path& path, const Replacement::Write& write);
    void add(const std::filesystem::path& path, std::string_view content);
    void remove(const std::filesystem::path& path);
    /// Checks every path, and only then changes the first.
    void commit();

private:
    OutputRules m_rules;
    std::vector<std::filesystem::path> m_paths;
    /// By the real path of each new file.
    std::map<std::filesystem::path, std::string> m_marks;
    Replacement m_replacement;
};

} // namespace jitscope
