#pragma once

#include "ui/layout/layout_cache.h"

namespace jitscope {

/// Lays out any graph so that it suits a screen whose width is `aspect` times its height. Unconnected parts are packed
/// side by side, and a long part is wrapped into columns, like text, at places where few edges pass.
Layout arrange(LayoutGraph graph, double aspect, LayoutCache& cache, const Job& job = {});

} // namespace jitscope
