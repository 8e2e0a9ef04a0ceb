#include "engine/scopes/project_file.h"

#include "engine/formats/disk/files.h"
#include "engine/graph/basics/text.h"
#include "engine/scopes/settings/setting_table.h"
#include "engine/scopes/strict_json.h"

#include <fstream>

namespace jitscope {
namespace {

namespace fs = std::filesystem;

/// With links resolved, because ".." in a stored path starts from where the file really is.
fs::path folderOf(const fs::path& path) {
    std::error_code error;
    const fs::path real = fs::weakly_canonical(fs::absolute(path, error), error);
    return (error ? path : real).parent_path();
}

/// The last part stays as it is: a link such as "latest" should go on following its target.
fs::path inRealFolder(const fs::path& path) {
    const fs::path named = path.has_filename() ? path : path.parent_path();
    return path.empty() ? path : folderOf(named.parent_path() / "any") / named.filename();
}

bool isEmptyFile(const fs::path& path) {
    std::error_code error;
    return fs::is_regular_file(path, error) && fs::file_size(path, error) == 0;
}

void keepCopy(const fs::path& path) {
    std::error_code error = std::make_error_code(std::errc::file_exists);
    for (int number = 1; error == std::errc::file_exists; ++number) {
        fs::copy_file(path, concat(path.native(), ".old", number > 1 ? concat(number) : ""), error);
    }
    if (error) {
        throw fileError(path, concat("a copy with its comments could not be kept: ", lowered(error.message())));
    }
}

} // namespace

bool isProjectFile(const fs::path& path) {
    std::error_code error;
    if (extensionOf(path) == projectExtension) {
        return !fs::is_directory(path, error);
    }
    if (!fs::is_regular_file(path, error)) {
        return false;
    }
    std::string start(256, '\0');
    std::ifstream file(path, std::ios::binary);
    file.read(start.data(), std::ssize(start));
    // A binary GraphDef whose first node has 123 bytes starts with "\n{" too, so the first key has to follow.
    std::erase_if(start, [](char letter) {
        return std::string_view("\xef\xbb\xbf\xff\xfe \t\r\n\0", 10).find(letter) != std::string_view::npos;
    });
    if (start.starts_with("//") || start.starts_with("/*")) {
        return true;
    }
    const std::string_view key = std::string_view(start).substr(std::min<std::size_t>(2, start.size()));
    const std::size_t end = key.find_first_not_of("abcdefghijklmnopqrstuvwxyz_");
    return start.starts_with("{\"") && end != std::string_view::npos && key.substr(end).starts_with("\":");
}

ProjectFile loadProject(const fs::path& path) {
    std::error_code error;
    if (fs::is_regular_file(path, error) && fs::file_size(path, error) > maxProjectBytes) {
        throw fileError(path, concat("a project file can have at most ", maxProjectBytes >> 20U, " MiB"));
    }
    const std::string text = readTextFile(path);
    try {
        ProjectFile file = parseProject(text, folderOf(path));
        for (std::string& warning : file.warnings) {
            warning.insert(0, concat(path.string(), ": "));
        }
        return file;
    } catch (const Error& fault) {
        throw fileError(path, fault.what());
    }
}

std::string projectText(const fs::path& path, const fs::path& model, const Project& project) {
    Project stored = project;
    stored.settings = portable(project.settings);
    stored.settings.opsFile = inRealFolder(project.settings.opsFile);
    return formatProject(inRealFolder(model), stored, folderOf(path));
}

void protectProject(const fs::path& path) {
    if (std::error_code error; fs::exists(path, error) && !isEmptyFile(path)) {
        try {
            if (!loadProject(path).warnings.empty() || hasComments(readTextFile(path))) {
                keepCopy(path);
            }
        } catch (const Error& fault) {
            throw Error(Error::Kind::File, concat(fault.what(), ". It was left as it is; save under another name"));
        }
    }
}

void saveProject(const fs::path& path, const fs::path& model, const Project& project) {
    const std::string text = projectText(path, model, project);
    protectProject(path);
    writeFileAtomically(path, text);
}

ProjectFile projectAt(const fs::path& path) {
    if (!isProjectFile(path)) {
        return {.model = path};
    }
    ProjectFile file = loadProject(path);
    if (file.model.empty()) {
        throw fileError(path, "the project names no model; add \"model\" to it, or give it to a model with --scopes");
    }
    if (std::error_code error; !fs::exists(file.model, error)) {
        throw fileError(path, concat("its model ", file.model.string(), " is missing"));
    }
    return file;
}

OpenedProject openModelOrProject(const fs::path& path, const ReadOptions& options, const Job& job) {
    ProjectFile file = projectAt(path);
    OpenedProject opened{.project = std::move(file.project),
                         .projectPath = file.model == path ? fs::path() : path,
                         .warnings = std::move(file.warnings)};
    std::string& opsFile = opened.project.settings.opsFile;
    if (!options.opsFile.empty()) {
        opsFile = options.opsFile;
    }
    opened.model = readModel(file.model, {.opsFile = opsFile}, job);
    return opened;
}

} // namespace jitscope
