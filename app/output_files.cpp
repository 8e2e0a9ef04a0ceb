#include "app/output_files.h"

#include "app/output.h"
#include "engine/formats/disk/files.h"
#include "engine/formats/disk/output_marks.h"
#include "engine/formats/npy.h"
#include "engine/graph/basics/text.h"
#include "engine/process/clean_up.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <set>

namespace jitscope {
namespace {

namespace fs = std::filesystem;

/// Names come from the model, so none may lead out of the folder or replace another's file.
std::vector<std::string> fileNamesOf(const std::vector<Entry::Tensor>& fetches) {
    constexpr std::size_t maxNameLength = 200;
    std::set<std::string> taken;
    std::vector<std::string> files;
    for (const Entry::Tensor& fetch : fetches) {
        std::string name = fetch.name.substr(0, maxNameLength);
        std::ranges::replace_if(name, [](unsigned char c) { return c == '/' || c == '\\' || c < ' '; }, '_');
        std::string unique = name;
        for (int copy = 2; !taken.insert(unique).second; ++copy) {
            unique = concat(name, '_', copy);
        }
        files.push_back(unique + ".npy");
    }
    return files;
}

constexpr std::string_view stepPrefix = "step";

/// The step whose folder has this name, or 0.
int stepNamed(const std::string& name) {
    int step = 0;
    std::from_chars(name.data() + std::min(stepPrefix.size(), name.size()), name.data() + name.size(), step);
    return step > 1 && name == concat(stepPrefix, step) ? step : 0;
}

} // namespace

ResultFolder::ResultFolder(fs::path folder, const std::vector<Entry::Tensor>& fetches, int steps, OutputRules rules)
    : m_folder(std::move(folder)), m_names(fileNamesOf(fetches)), m_rules(std::move(rules)) {
    if (!isFolder(m_folder)) {
        return;
    }
    try {
        examine(m_folder, true);
        for (const fs::directory_entry& entry : fs::directory_iterator(m_folder)) {
            if (const int step = stepNamed(entry.path().filename()); step > 0 && isFolder(entry)) {
                examine(entry, step <= steps);
            }
        }
    } catch (const fs::filesystem_error& error) {
        throw fileError(error.path1(), lowered(error.code().message()));
    }
}

void ResultFolder::examine(const fs::path& folder, bool isInRun) {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
        const fs::path& file = entry.path();
        const bool isOurs = file.extension() == ".npy" && !entry.is_symlink() && isOwnOutput(file);
        const bool hasOurName = std::ranges::count(m_names, file.filename().native()) > 0;
        if (isOurs || hasOurName) {
            checkOutput(file, m_rules);
        }
        if (isOurs) {
            m_earlierResults.push_back(file);
        } else if (hasOurName && !isInRun) {
            printWarning(concat(file.native(), " is not from this run, and stays because it is yours"));
        }
    }
}

void ResultFolder::save(int step, const std::vector<runtime::Output>& outputs) {
    const fs::path folder = step == 1 ? m_folder : m_folder / concat(stepPrefix, step);
    std::map<fs::path, const Tensor*> files;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
        const auto& [name, value] = outputs[i];
        if (holdsObjects(value.type()) && value.type() != DataType::String) {
            printWarning(concat("'", name, "' is a ", typeName(value.type()), ", and is not saved"));
        } else {
            files[folder / m_names[i]] = &value;
        }
    }
    Outputs together(m_rules);
    if (isFolder(folder)) {
        for (const auto& [file, value] : files) {
            together.add(file, toNpy(*value));
        }
    } else {
        std::error_code shownBelow;
        fs::create_directories((fs::absolute(folder) / "").parent_path().parent_path(), shownBelow);
        together.add(folder, [&](const fs::path& fresh) {
            fs::create_directory(fresh);
            for (const auto& [file, value] : files) {
                writeFile(fresh / file.filename(), toNpy(*value));
            }
        });
    }
    std::set<fs::path> earlierSteps;
    for (const fs::path& file : std::exchange(m_earlierResults, {})) {
        if (!files.contains(file)) {
            together.remove(file);
            earlierSteps.insert(file.parent_path());
        }
    }
    const CleanUpList uninterrupted;
    together.commit();
    for (const fs::path& earlier : earlierSteps) {
        if (std::error_code notEmpty; !fs::equivalent(earlier, m_folder, notEmpty) && !fs::is_symlink(earlier)) {
            fs::remove(earlier, notEmpty);
        }
    }
}

} // namespace jitscope
