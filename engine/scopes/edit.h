#pragma once

#include "engine/graph/basics/ids.h"
#include "engine/scopes/settings/setting_value.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jitscope {

struct EntryRequest;
struct WrittenGraph;

/// One change to a project, as plain data. Tools, panels and fixes make these, and applyEdits() carries them out.
struct Edit {
    /// Each says what it takes for `subject` and `value`. Scopes and regions go by their names.
    enum class Kind : std::uint8_t {
        Set,               ///< The key of a setting, and its value.
        AutoClustering,    ///< On or off, keeping the other flags. Either ends jit_compile on the entry.
        CompileOp,         ///< An op type, and whether.
        Paint,             ///< `nodes`, into a scope. It is added if there is none of that name.
                           ///< With the `value` true, the name scopes that they fill are stored as such.
        Erase,             ///< `nodes`.
        Override,          ///< `nodes`: always, never, or neither.
        DropOverrides,     ///< All those that say always, or never.
        JitCompile,        ///< The call in `nodes`, and whether.
        DropJitCompile,    ///< The path of a call.
        MakeRegion,        ///< Of `nodes`.
        RemoveRegion,      ///< A region.
        AddScope,          ///< An empty one, last in the list.
        RemoveScope,       ///< A scope, as for the next eight.
        Rename,            ///< The new name.
        Recolour,          ///< "#rrggbb".
        Nest,              ///< Its new parent, or an empty name.
        Move,              ///< Down among its siblings if true, else up.
        Predicate,         ///< The text.
        SeparateGradients, ///< Whether.
        Prefixes,          ///< A list.
        Patterns,          ///< A list.
        AdoptModel,        ///< Takes over the model's own scopes, and the names that its nodes have now.
        RepaintFileScopes, ///< Paints `nodes` into the scopes that stand for their paint in the model.
        DropUnmatched,     ///< Forgets the edits that match nothing.
        TrustNames,        ///< Applies the stranded edits to whatever has their names now.
    };

    Kind kind = Kind::Set;
    std::string subject;
    SettingValue value;
    /// Of the written graph.
    std::vector<WrittenId> nodes;

    static Edit set(std::string_view key, SettingValue value);
    bool operator==(const Edit&) const = default;
};

/// One undo step.
using Edits = std::vector<Edit>;

/// Sets every part of the entry.
Edits entryEdits(const EntryRequest& entry);

/// As JSON spells it: "set", "make-region".
std::string_view nameOf(Edit::Kind kind);
/// One line: "set set_jit true", "paint encoder [a/MatMul, a/Relu]".
std::string describe(const Edit& edit, const WrittenGraph& written);

} // namespace jitscope
