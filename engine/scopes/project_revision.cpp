#include "engine/scopes/project_revision.h"

#include "engine/formats/disk/files.h"
#include "engine/formats/disk/lock_file.h"
#include "engine/graph/basics/text.h"
#include "engine/scopes/project_file.h"

namespace jitscope {

namespace fs = std::filesystem;

ProjectRevision revisionOf(const fs::path& path) {
    try {
        return ProjectRevision(std::hash<std::string>()(InputFile(path).readUpTo(0, maxProjectBytes)) | 1U);
    } catch (const Error&) {
        return ProjectRevision::Absent;
    }
}

std::optional<ProjectRevision> saveOverRevision(std::optional<ProjectRevision> expected, const fs::path& path,
                                                const fs::path& model, const Project& project) {
    std::error_code error;
    const fs::path real = fs::weakly_canonical(fs::absolute(path, error), error);
    const fs::path& file = error ? path : real;
    const LockFile lock(file.parent_path() / concat('.', file.filename().native(), ".lock"));
    if (lock.state() == LockFile::State::HeldElsewhere) {
        return std::nullopt;
    }
    if (const ProjectRevision found = revisionOf(path);
        expected && found != *expected && found != ProjectRevision::Absent) {
        return std::nullopt;
    }
    saveProject(path, model, project);
    return revisionOf(path);
}

} // namespace jitscope
