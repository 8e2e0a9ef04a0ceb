#pragma once

#include "engine/predict/prediction.h"

#include <string_view>

namespace jitscope {

struct NamedNode {
    /// The node of the painted graph, or the origin of `rewritten` if it has one.
    WrittenId painted;
    /// Set only for a node that has no counterpart of that name in the painted graph.
    RewrittenId rewritten;
};

/// Finds a node by its path, by its name in the rewritten graph, or by the end of its path if that is unique. Throws
/// a Usage error that lists the candidates or the nearest name.
NamedNode findNamedNode(const Prediction& prediction, std::string_view name);

} // namespace jitscope
