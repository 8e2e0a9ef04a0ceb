#include "tests/fuzz/targets/target.h"

#include "engine/formats/disk/crc32c.h"
#include "engine/formats/disk/files.h"
#include "engine/graph/basics/text.h"

#include <algorithm>
#include <fstream>

namespace jitscope::fuzz {

namespace fs = std::filesystem;

bool Target::accepts(std::string_view input) const {
    return attempt([&] { run(input); });
}

void require(bool holds, std::string_view invariant) {
    if (!holds) {
        throw std::logic_error(concat("broken invariant: ", invariant));
    }
}

const fs::path& emptyFolder() {
    static const TemporaryFolder folder;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder.path())) {
        fs::remove_all(entry);
    }
    return folder.path();
}

fs::path put(const fs::path& file, std::string_view content) {
    fs::create_directories(file.parent_path());
    std::ofstream stream(file, std::ios::binary);
    require((stream << content << std::flush).good(), "the scratch folder can be written");
    return file;
}

std::vector<fs::path> filesBelow(const fs::path& folder, std::initializer_list<std::string_view> endings) {
    std::vector<fs::path> files;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
        const auto fits = [&](std::string_view ending) { return entry.path().native().ends_with(ending); };
        if (entry.is_regular_file() && std::ranges::any_of(endings, fits)) {
            files.push_back(entry);
        }
    }
    std::ranges::sort(files);
    return files;
}

Inputs wordsIn(std::string_view text) {
    const std::vector<std::string_view> words = split(text, ' ');
    return {words.begin(), words.end()};
}

std::string checksumOf(std::string_view bytes) {
    const std::uint32_t checksum = maskedCrc(crc32c(bytes));
    return {reinterpret_cast<const char*>(&checksum), sizeof checksum};
}

} // namespace jitscope::fuzz
