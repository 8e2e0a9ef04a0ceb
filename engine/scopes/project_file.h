#pragma once

#include "engine/formats/model.h"
#include "engine/scopes/project.h"

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace jitscope {

inline constexpr std::string_view projectExtension = ".jitscope";
inline constexpr int projectFormatVersion = 2;
inline constexpr std::size_t maxProjectBytes = std::size_t{256} << 20U;

struct ProjectFile {
    /// Usable from the working directory, like Settings::opsFile. Empty when the file names no model.
    std::filesystem::path model;
    Project project;
    /// Keys that were not understood.
    std::vector<std::string> warnings;
};

/// Whether it is meant as a project file, though perhaps a broken one: it starts as a JSON object does, or has the
/// extension.
bool isProjectFile(const std::filesystem::path& path);

/// Throws a File error that names the file and the fault, also for a newer version.
ProjectFile loadProject(const std::filesystem::path& path);
/// A project file whose model exists, or an empty project for a model. Throws a File error.
ProjectFile projectAt(const std::filesystem::path& path);
/// What a project file at `path` should hold, with the settings in their portable() form.
std::string projectText(const std::filesystem::path& path, const std::filesystem::path& model, const Project& project);
/// Before a file is saved over: keeps a copy if it has comments or unknown keys, and throws a File error if it is not a
/// project that this version can load.
void protectProject(const std::filesystem::path& path);
/// Protects the file, and replaces it in one step. Throws a File error, and then changes nothing.
void saveProject(const std::filesystem::path& path, const std::filesystem::path& model, const Project& project);

/// The same without a file. Paths in the text are relative to `folder`.
ProjectFile parseProject(std::string_view text, const std::filesystem::path& folder = {});
std::string formatProject(const std::filesystem::path& model, const Project& project,
                          const std::filesystem::path& folder = {});

struct OpenedProject {
    std::shared_ptr<const Model> model;
    Project project;
    /// Empty when a bare model was opened.
    std::filesystem::path projectPath;
    std::vector<std::string> warnings;
};
/// Opens a project with its model, or a model with an empty project. A non-empty `options.opsFile` replaces the
/// project's. Throws a File error.
OpenedProject openModelOrProject(const std::filesystem::path& path, const ReadOptions& options = {},
                                 const Job& job = {});

} // namespace jitscope
