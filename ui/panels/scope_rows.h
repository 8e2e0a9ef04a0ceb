#pragma once

#include "ui/panels/widgets/row_model.h"

namespace jitscope {

struct Prediction;

/// What a row of the Scopes panel stands for. It is the row's `item`; the `key` tells which one.
enum class EditKind : std::uint8_t {
    Scope,      ///< The key is its id.
    Region,     ///< The key is its name.
    JitCompile, ///< The key is the path of the call.
    AlwaysCompile,
    NeverCompile,
    Unmatched,
};

/// The scopes as a tree, then the project's other edits. The prediction, which gives the nodes, may lag behind.
std::shared_ptr<const Row> scopeRows(const Project& project, const Prediction& prediction);

} // namespace jitscope
