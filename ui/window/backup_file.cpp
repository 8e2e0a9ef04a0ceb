#include "ui/window/backup_file.h"

#include "engine/formats/disk/files.h"
#include "engine/scopes/project_file.h"

namespace jitscope {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view originExtension = ".origin";
constexpr std::string_view lockExtension = ".lock";

fs::path with(fs::path name, std::string_view extension) { return name += extension; }

std::optional<LeftEdits> readIfLeft(const fs::path& name) {
    if (LockFile(with(name, lockExtension)).state() == LockFile::State::HeldElsewhere) {
        return std::nullopt;
    }
    std::optional<LeftEdits> left;
    try {
        std::error_code absent;
        ProjectFile file = loadProject(with(name, projectExtension));
        left = {.name = name,
                .model = std::move(file.model),
                .project = std::move(file.project),
                .time = fs::last_write_time(with(name, projectExtension), absent)};
        const fs::path origin = (name.parent_path() / readFile(with(name, originExtension))).lexically_normal();
        if (fs::equivalent(loadProject(origin).model, left->model, absent)) {
            left->origin = origin;
            left->originIsNewer = fs::last_write_time(origin, absent) > left->time;
        }
    } catch (const Error&) {
        // Without their origin, the edits still apply to the model.
        return left;
    }
    return left;
}

} // namespace

BackupFile::~BackupFile() {
    if (m_isGivenUp && m_lock) {
        std::error_code absent;
        fs::remove(with(m_name, originExtension), absent);
        fs::remove(with(m_name, projectExtension), absent);
    }
}

bool BackupFile::claim() {
    const std::scoped_lock guard(m_mutex);
    return lock() && isFile(with(m_name, projectExtension));
}

void BackupFile::write(const fs::path& model, const fs::path& origin, const Project& project, const Job& job) {
    const std::scoped_lock guard(m_mutex);
    job.throwIfStopped();
    if (std::error_code error; fs::create_directories(m_name.parent_path(), error), error) {
        throw fileError(m_name.parent_path(), error.message());
    }
    lock();
    saveProject(with(m_name, projectExtension), model, project);
    if (std::error_code absent; origin.empty()) {
        fs::remove(with(m_name, originExtension), absent);
    } else {
        writeFileAtomically(with(m_name, originExtension),
                            fs::weakly_canonical(fs::absolute(origin, absent), absent).native());
    }
}

bool BackupFile::lock() {
    if (!m_lock || m_lock->state() != LockFile::State::Held) {
        m_lock.emplace(with(m_name, lockExtension));
    }
    if (m_lock->state() == LockFile::State::HeldElsewhere) {
        m_lock.reset();
    }
    return m_lock.has_value();
}

std::optional<LeftEdits> findLeftEdits(const fs::path& folder, const std::function<bool(const fs::path&)>& isWanted) {
    std::optional<LeftEdits> newest;
    std::error_code absent;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent)) {
        if (entry.path().extension() == projectExtension) {
            std::optional<LeftEdits> left = readIfLeft(folder / entry.path().stem());
            if (left && isWanted(left->model) && (!newest || left->time > newest->time)) {
                newest = std::move(left);
            }
        }
    }
    return newest;
}

} // namespace jitscope
