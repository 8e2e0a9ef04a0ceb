#include "engine/graph/basics/distinct.h"

#include <absl/container/flat_hash_set.h>

namespace jitscope {

std::vector<WrittenId> distinct(std::vector<WrittenId> ids) {
    absl::flat_hash_set<std::int32_t> seen;
    seen.reserve(ids.size());
    std::size_t kept = 0;
    for (const WrittenId id : ids) {
        if (seen.insert(id.value()).second) {
            ids[kept++] = id;
        }
    }
    ids.resize(kept);
    return ids;
}

} // namespace jitscope
