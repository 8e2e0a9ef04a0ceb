#include "engine/graph/basics/system_memory.h"

#include "engine/graph/basics/text.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <limits>

namespace jitscope {
namespace {

namespace fs = std::filesystem;

/// A missing file and the word "max" both mean that there is no cap.
std::size_t capIn(const fs::path& file) {
    std::size_t bytes = 0;
    return std::ifstream(file) >> bytes ? bytes : std::numeric_limits<std::size_t>::max();
}

/// The cap of every group above counts too. A container may see its own group as the top folder.
std::size_t lowestCap(fs::path folder, const fs::path& group, std::string_view fileName) {
    std::size_t lowest = capIn(folder / fileName);
    for (const fs::path& level : group.relative_path()) {
        folder /= level;
        lowest = std::min(lowest, capIn(folder / fileName));
    }
    return lowest;
}

} // namespace

std::size_t usableMemory(const fs::path& root) {
    auto bytes = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    const fs::path groups = root / "sys/fs/cgroup";
    std::ifstream memberships(root / "proc/self/cgroup");
    std::string number;
    std::string controllers;
    std::string group;
    // Each line is NUMBER:CONTROLLERS:GROUP. Version 2 of control groups names no controllers.
    while (std::getline(memberships, number, ':') && std::getline(memberships, controllers, ':') &&
           std::getline(memberships, group)) {
        if (controllers.empty()) {
            bytes = std::min(bytes, lowestCap(groups, group, "memory.max"));
        } else if (std::ranges::count(split(controllers, ','), "memory") > 0) {
            bytes = std::min(bytes, lowestCap(groups / "memory", group, "memory.limit_in_bytes"));
        }
    }
    return bytes;
}

} // namespace jitscope
