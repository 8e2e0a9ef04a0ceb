#pragma once

#include "engine/graph/basics/job.h"
#include "ui/layout/layout.h"

#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

namespace jitscope {

/// Remembers layered layouts by the shape of their graph, so that like layers are laid out once. It saves time and
/// never changes a result. Safe to use from any thread.
class LayoutCache {
public:
    std::shared_ptr<const Layout> layOut(const LayoutGraph& graph, const Job& job);

private:
    std::mutex m_mutex;
    std::unordered_map<std::string, std::shared_ptr<const Layout>> m_layouts;
    std::size_t m_keyBytes = 0;
};

} // namespace jitscope
