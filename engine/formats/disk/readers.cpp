#include "engine/formats/disk/readers.h"

#include "engine/formats/disk/files.h"

#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <set>

namespace jitscope {
namespace {

namespace fs = std::filesystem;

/// A file or a folder that keeps someone from a source.
struct Gate {
    uid_t owner = 0;
    gid_t group = 0;
    bool admitsGroup = false;
    bool admitsOthers = false;

    auto operator<=>(const Gate&) const = default;
};

/// With one, the group's bits are only the most that the list grants to anyone.
bool hasAccessList(const fs::path& path) { return ::getxattr(path.c_str(), "system.posix_acl_access", nullptr, 0) > 0; }

/// `needed` is given in the bits for others. What cannot be examined admits nobody.
void addGate(std::set<Gate>& gates, const fs::path& path, mode_t needed) {
    struct stat status{};
    ::stat(path.c_str(), &status);
    const bool admitsGroup = (status.st_mode >> 3U & needed) == needed;
    const bool admitsOthers = (status.st_mode & needed) == needed;
    if (!admitsGroup || !admitsOthers) {
        gates.insert({status.st_uid, status.st_gid, admitsGroup && !hasAccessList(path), admitsOthers});
    }
}

std::set<Gate> gatesBefore(const std::vector<fs::path>& sources, const fs::path& destination) {
    std::set<Gate> gates;
    for (const fs::path& source : sources) {
        std::error_code gone;
        const fs::path real = fs::weakly_canonical(fs::absolute(source), gone);
        addGate(gates, real, isFolder(real) ? S_IROTH | S_IXOTH : S_IROTH);
        for (fs::path folder = real.parent_path(); std::ranges::mismatch(folder, destination).in1 != folder.end();
             folder = folder.parent_path()) {
            addGate(gates, folder, S_IXOTH);
        }
    }
    return gates;
}

void limit(const fs::path& copy, const std::set<Gate>& gates) {
    struct stat status{};
    ::stat(copy.c_str(), &status);
    mode_t denied = 0;
    for (const Gate& gate : gates) {
        const bool isSameGroup = gate.group == status.st_gid && !hasAccessList(copy);
        denied |= isSameGroup && gate.admitsGroup ? 0 : S_IRWXG;
        denied |= isSameGroup && gate.admitsOthers ? 0 : S_IRWXO;
    }
    // Root's copy may have taken over the owner of the file that it replaces.
    const auto isOthers = [&](const Gate& gate) { return gate.owner != status.st_uid; };
    if (::geteuid() == 0 && std::ranges::any_of(gates, isOthers)) {
        [[maybe_unused]] const bool isTakenBack = ::chown(copy.c_str(), 0, gid_t(-1)) == 0;
    }
    // File systems without modes refuse or ignore this, and there the mount decides who reads.
    ::chmod(copy.c_str(), status.st_mode & ALLPERMS & ~denied);
}

} // namespace

void limitToReadersOf(const std::vector<fs::path>& sources, const fs::path& copy, const fs::path& target) {
    const std::set<Gate> gates = gatesBefore(sources, target.parent_path());
    if (gates.empty()) {
        return;
    }
    limit(copy, gates);
    if (isFolder(copy)) {
        for (const fs::directory_entry& entry : fs::recursive_directory_iterator(copy)) {
            limit(entry, gates);
        }
    }
}

} // namespace jitscope
