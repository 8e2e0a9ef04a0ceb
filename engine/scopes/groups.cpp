#include "engine/scopes/groups.h"

#include "engine/graph/structure/signature.h"

#include <algorithm>
#include <unordered_set>

namespace jitscope {
namespace {

/// A name of thousands of parts would take quadratic time.
constexpr int maxDepth = 64;

/// Visits the groups around a name from the outside in, while `visit` returns true.
template <typename Visit> void forEachGroupAround(std::string_view name, const Visit& visit) {
    std::size_t slash = name.find('/');
    for (int depth = 0; depth < maxDepth && slash != std::string_view::npos && visit(name.substr(0, slash + 1));
         ++depth) {
        slash = name.find('/', slash + 1);
    }
}

} // namespace

std::vector<std::string_view> groupsFilledBy(const WrittenGraph& written, std::span<const WrittenId> nodes,
                                             const std::function<bool(WrittenId)>& matters) {
    IdVector<WrittenId, bool> isGiven(written.graph.size());
    std::unordered_set<std::string_view> touched;
    for (const WrittenId id : nodes) {
        if (!isGiven.contains(id)) {
            continue;
        }
        isGiven[id] = true;
        if (isComputeOp(written.graph[id]) && matters(id)) {
            forEachGroupAround(written.graph[id].name, [&](std::string_view group) {
                touched.insert(group);
                return true;
            });
        }
    }
    if (touched.empty()) {
        return {};
    }
    std::unordered_set<std::string_view> filled = touched;
    std::string_view lastSpoilt;
    for (const WrittenId id : written.graph.ids()) {
        const std::string_view name = written.graph[id].name;
        const std::string_view innermost = name.substr(0, name.rfind('/') + 1);
        if (!isGiven[id] && innermost != lastSpoilt && matters(id)) {
            lastSpoilt = innermost;
            forEachGroupAround(name, [&](std::string_view group) {
                filled.erase(group);
                return touched.contains(group);
            });
        }
    }
    std::vector<std::string_view> sorted(filled.begin(), filled.end());
    std::ranges::sort(sorted);
    std::vector<std::string_view> outermost;
    for (const std::string_view group : sorted) {
        if (outermost.empty() || !group.starts_with(outermost.back())) {
            outermost.push_back(group);
        }
    }
    return outermost;
}

std::string_view groupAround(std::span<const std::string_view> groups, std::string_view name) {
    const auto after = std::ranges::upper_bound(groups, name);
    return after != groups.begin() && name.starts_with(after[-1]) ? after[-1] : std::string_view();
}

} // namespace jitscope
