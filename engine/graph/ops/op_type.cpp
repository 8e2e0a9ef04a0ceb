#include "engine/graph/ops/op_type.h"

#include <absl/container/flat_hash_map.h>

#include <array>
#include <deque>
#include <mutex>
#include <shared_mutex>
#include <vector>

namespace jitscope {
namespace {

constexpr std::array<std::string_view, builtinOpCount> builtinNames{
#include "builtin_op_names.inc"
};

using IdsByName = absl::flat_hash_map<std::string_view, std::uint32_t, std::hash<std::string_view>, std::equal_to<>>;

/// Never changes, so it needs no lock.
struct BuiltinTypes {
    std::vector<std::string> names{builtinNames.begin(), builtinNames.end()};
    IdsByName ids;

    BuiltinTypes() {
        ids.reserve(builtinOpCount);
        for (std::uint32_t id = 0; id < builtinOpCount; ++id) {
            ids.emplace(builtinNames[id], id);
        }
    }
};

struct OtherTypes {
    std::shared_mutex mutex;
    std::deque<std::string> names{""};
    IdsByName ids{{"", builtinOpCount}};
};

const BuiltinTypes& builtinTypes() {
    static const BuiltinTypes types;
    return types;
}

OtherTypes& otherTypes() {
    static OtherTypes types;
    return types;
}

} // namespace

OpType::OpType(std::string_view name) {
    if (const std::optional<OpType> own = builtin(name)) {
        *this = *own;
        return;
    }
    OtherTypes& others = otherTypes();
    const std::scoped_lock lock(others.mutex);
    auto found = others.ids.find(name);
    if (found == others.ids.end()) {
        const auto id = static_cast<std::uint32_t>(builtinOpCount + others.names.size());
        found = others.ids.emplace(others.names.emplace_back(name), id).first;
    }
    m_id = found->second;
}

std::optional<OpType> OpType::builtin(std::string_view name) {
    const IdsByName& ids = builtinTypes().ids;
    const auto found = ids.find(name);
    return found == ids.end() ? std::nullopt : std::optional<OpType>(static_cast<ops::Builtin>(found->second));
}

const std::string& OpType::name() const {
    if (isBuiltin()) {
        return builtinTypes().names[m_id];
    }
    OtherTypes& others = otherTypes();
    const std::shared_lock lock(others.mutex);
    return others.names[m_id - builtinOpCount];
}

std::span<const std::string_view> builtinOpNames() { return builtinNames; }

} // namespace jitscope
