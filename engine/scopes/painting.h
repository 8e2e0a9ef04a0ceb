#pragma once

#include "engine/graph/notice.h"
#include "engine/graph/written_graph.h"
#include "engine/scopes/project.h"

#include <memory>
#include <vector>

namespace jitscope {

/// A project's edits, applied to a written graph.
struct Painting {
    /// The written graph as an export would hold it. Every node keeps its id; nodes made for compile regions follow.
    std::shared_ptr<const WrittenGraph> painted;
    std::vector<Notice> notices;
};

Painting applyProject(const std::shared_ptr<const WrittenGraph>& written, const Project& project, const Job& job = {});

} // namespace jitscope
