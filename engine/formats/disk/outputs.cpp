#include "engine/formats/disk/outputs.h"

#include "engine/formats/disk/files.h"
#include "engine/formats/disk/output_marks.h"
#include "engine/formats/disk/readers.h"
#include "engine/graph/basics/text.h"
#include "engine/process/clean_up.h"

#include <algorithm>

namespace jitscope {
namespace {

namespace fs = std::filesystem;

const fs::path* inputAt(const fs::path& path, const OutputRules& rules) {
    const auto found = std::ranges::find_if(
        rules.inputs, [&](const fs::path& input) { return isWithin(input, path) || isWithin(path, input); });
    return found == rules.inputs.end() ? nullptr : &*found;
}

/// Empty if there is none.
fs::path usersFileIn(const fs::path& folder) {
    for (fs::recursive_directory_iterator entry(folder); entry != fs::end(entry); ++entry) {
        if (Replacement::isStagingFolder(*entry)) {
            entry.disable_recursion_pending();
        } else if (entry->is_symlink() || (!entry->is_directory() && !isOwnOutput(*entry))) {
            return entry->path().lexically_relative(folder);
        }
    }
    return {};
}

void addMarks(std::map<fs::path, std::string>& marks, const fs::path& fresh, const fs::path& target) {
    if (!isFolder(fresh)) {
        marks[target] = markOf(fresh, target);
        return;
    }
    for (const fs::directory_entry& entry : fs::directory_iterator(fresh)) {
        addMarks(marks, entry, target / entry.path().filename());
    }
}

} // namespace

WouldOverwrite::WouldOverwrite(const fs::path& path, const std::string& loss)
    : Error(Kind::Usage, concat(path.native(), ": ", loss, "; choose another name, or pass --overwrite")),
      m_loss(loss) {}

void checkOutput(const fs::path& path, const OutputRules& rules) {
    if (rules.overwrite) {
        return;
    }
    if (const fs::path* input = inputAt(path, rules)) {
        throw WouldOverwrite(
            path, concat("this would ", isWithin(*input, path) ? "replace" : "change", " the input ", input->native()));
    }
    constexpr std::string_view isUsers = "was not written by Jitscope, or has been changed since";
    try {
        if (isFile(path) && !fs::is_empty(path) && !isOwnOutput(path)) {
            throw WouldOverwrite(path, concat("this file ", isUsers));
        }
        if (const fs::path file = isFolder(path) ? usersFileIn(path) : ""; !file.empty()) {
            throw WouldOverwrite(path, concat('\'', file.native(), "' in this folder ", isUsers));
        }
    } catch (const fs::filesystem_error& error) {
        throw writeError(path, lowered(error.code().message()));
    }
}

void writeOutput(const fs::path& path, std::string_view content, const OutputRules& rules) {
    Outputs outputs(rules);
    outputs.add(path, content);
    outputs.commit();
}

void Outputs::add(const fs::path& path, const Replacement::Write& write) {
    m_replacement.add(path, write, [&](const fs::path& fresh, const fs::path& target) {
        limitToReadersOf(m_rules.sources, fresh, target);
        // What takes the place of an input may now be the user's only copy.
        if (inputAt(path, m_rules) == nullptr) {
            addMarks(m_marks, fresh, target);
        }
    });
    m_paths.push_back(path);
}

void Outputs::add(const fs::path& path, std::string_view content) {
    add(path, [&](const fs::path& fresh) { writeFile(fresh, content); });
}

void Outputs::remove(const fs::path& path) {
    m_replacement.remove(path);
    m_paths.push_back(path);
}

void Outputs::commit() {
    for (const fs::path& path : m_paths) {
        checkOutput(path, m_rules);
    }
    const CleanUpList uninterrupted;
    m_replacement.commit();
    for (const auto& [target, mark] : m_marks) {
        keepMark(target, mark);
    }
}

} // namespace jitscope
