#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>

/// Lets several windows work on one project file without overwriting each other unawares.
namespace jitscope {

struct Project;

/// Stands for the bytes of a project file, because its time is too coarse to tell two saves apart.
enum class ProjectRevision : std::size_t { Absent };

/// Absent too for a file that cannot be read.
ProjectRevision revisionOf(const std::filesystem::path& path);

/// Saves as saveProject() does, and returns the new revision. Returns nothing, and changes nothing, if the file is at
/// another revision than `expected`, or is being saved elsewhere. Without `expected`, any revision is replaced.
std::optional<ProjectRevision> saveOverRevision(std::optional<ProjectRevision> expected,
                                                const std::filesystem::path& path, const std::filesystem::path& model,
                                                const Project& project);

} // namespace jitscope
