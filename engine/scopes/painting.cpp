#include "engine/scopes/painting.h"

namespace jitscope {

Painting applyProject(const std::shared_ptr<const WrittenGraph>& written, const Project& project, const Job& job) {
    if (project.excludedOps.empty()) {
        return {.painted = written, .paints = PerNode<Paint>(written->graph.size())};
    }
    job.throwIfStopped();
    auto painted = std::make_shared<WrittenGraph>(*written);
    for (const NodeId id : painted->graph.ids()) {
        if (project.excludedOps.contains(painted->graph[id].op)) {
            painted->graph[id].attrs.set("_XlaCompile", AttrValue::ofBool(false));
        }
    }
    return {.painted = std::move(painted), .paints = PerNode<Paint>(written->graph.size())};
}

} // namespace jitscope
