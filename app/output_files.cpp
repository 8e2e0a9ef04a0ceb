#include "app/output_files.h"

#include "app/output.h"
#include "app/trial_options.h"
#include "engine/formats/disk/files.h"
#include "engine/formats/disk/replacement.h"
#include "engine/formats/npy.h"
#include "engine/graph/basics/text.h"

#include <algorithm>

namespace jitscope {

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

void refuseToReplace(const std::filesystem::path& feed, const std::filesystem::path& out,
                     const std::vector<std::string>& files, int steps) {
    std::error_code ignored;
    const std::string feedFolder = std::filesystem::weakly_canonical(feed, ignored).parent_path().filename().string();
    const bool canBeOfAStep = steps > 1 && feedFolder.starts_with("step");
    for (const std::filesystem::path& folder : {out, canBeOfAStep ? out / feedFolder : out}) {
        for (const std::string& file : files) {
            requireUsage(
                !std::filesystem::equivalent(feed, folder / file, ignored),
                concat("an output would replace the input ", feed.string(), "; choose another folder for --out"));
        }
    }
}

void saveOutputs(const std::vector<runtime::Output>& outputs, const std::filesystem::path& folder,
                 const std::vector<std::string>& files) {
    std::error_code error;
    if (std::filesystem::create_directories(folder, error); error) {
        throw fileError(folder, error.message());
    }
    Replacement together;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
        const auto& [name, value] = outputs[i];
        if (holdsObjects(value.type()) && value.type() != DataType::String) {
            printWarning(concat("'", name, "' is a ", typeName(value.type()), ", and is not saved"));
        } else {
            const std::string content = toNpy(value);
            together.add(folder / files[i], [&](const std::filesystem::path& fresh) { writeFile(fresh, content); });
        }
    }
    together.commit();
}

} // namespace jitscope
