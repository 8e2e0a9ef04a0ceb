#include "engine/scopes/edit.h"

#include "engine/graph/basics/text.h"
#include "engine/graph/functions/written_graph.h"
#include "engine/scopes/settings/setting_json.h"

#include <nlohmann/json.hpp>

#include <array>

namespace jitscope {

Edit Edit::set(std::string_view key, SettingValue value) {
    return {.kind = Kind::Set, .subject = std::string(settingNamed(key).key), .value = std::move(value)};
}

Edits entryEdits(const EntryRequest& entry) {
    Edits edits;
    for (const Setting& setting : settingTable()) {
        if (setting.key.starts_with("entry.")) {
            edits.push_back(Edit::set(setting.key, setting.get({.entry = entry})));
        }
    }
    return edits;
}

std::string_view nameOf(Edit::Kind kind) {
    constexpr auto names = std::to_array<std::string_view>({"set",
                                                            "auto-clustering",
                                                            "compile-op",
                                                            "paint",
                                                            "erase",
                                                            "override",
                                                            "drop-overrides",
                                                            "jit-compile",
                                                            "drop-jit-compile",
                                                            "make-region",
                                                            "remove-region",
                                                            "add-scope",
                                                            "remove-scope",
                                                            "rename",
                                                            "recolour",
                                                            "nest",
                                                            "move",
                                                            "predicate",
                                                            "separate-gradients",
                                                            "prefixes",
                                                            "patterns",
                                                            "adopt-model",
                                                            "repaint-file-scopes",
                                                            "drop-unmatched",
                                                            "trust-names"});
    static_assert(names.size() == static_cast<std::size_t>(Edit::Kind::TrustNames) + 1);
    return names[static_cast<std::size_t>(kind)];
}

std::string describe(const Edit& edit, const WrittenGraph& written) {
    constexpr std::size_t mostNamed = 3;
    std::vector<std::string> names;
    for (const WrittenId id : std::span(edit.nodes).first(std::min(mostNamed, edit.nodes.size()))) {
        names.push_back(written.bodyOf.contains(id) ? written.graph[id].name : "");
    }
    if (edit.nodes.size() > mostNamed) {
        names.push_back(concat("and ", edit.nodes.size() - mostNamed, " more"));
    }
    const nlohmann::json value = toJson(edit.value);
    std::vector<std::string> words{
        std::string(nameOf(edit.kind)), edit.subject, names.empty() ? "" : concat('[', join(names, ", "), ']'),
        value.is_null() ? "" : value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)};
    std::erase(words, "");
    return join(words, " ");
}

} // namespace jitscope
