#pragma once

#include "engine/formats/disk/lock_file.h"
#include "engine/graph/basics/job.h"
#include "engine/scopes/project.h"

#include <atomic>
#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>

namespace jitscope {

/// One window's unsaved edits on disk: the project file NAME.jitscope, NAME.origin with the path of the project file
/// that they were made in, if any, and NAME.lock while the window lives. Safe to use from any thread.
class BackupFile {
public:
    /// `name` has a folder and no extension.
    explicit BackupFile(std::filesystem::path name) : m_name(std::move(name)) {}
    BackupFile(const BackupFile&) = delete;
    BackupFile& operator=(const BackupFile&) = delete;
    ~BackupFile();

    /// For one that a crash has left behind. False if another window has it, or has removed it.
    bool claim();
    /// Throws a File error. Does nothing once `job` is stopped, so that an older state never replaces a newer one.
    void write(const std::filesystem::path& model, const std::filesystem::path& origin, const Project& project,
               const Job& job);
    /// The files go when this does.
    void giveUp() { m_isGivenUp = true; }

private:
    bool lock();

    std::filesystem::path m_name;
    std::optional<LockFile> m_lock;
    std::mutex m_mutex;
    std::atomic<bool> m_isGivenUp = false;
};

/// The backup of a window that has ended without saving.
struct LeftEdits {
    std::filesystem::path name;
    std::filesystem::path model;
    /// Empty if there was none, or if it can no longer be read.
    std::filesystem::path origin;
    Project project;
    std::filesystem::file_time_type time;
    bool originIsNewer = false;
};

/// The newest in the folder whose model is wanted. Those of a newer version are left for that version.
std::optional<LeftEdits> findLeftEdits(const std::filesystem::path& folder,
                                       const std::function<bool(const std::filesystem::path& model)>& isWanted);

} // namespace jitscope
