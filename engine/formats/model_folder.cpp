#include "engine/formats/model_folder.h"

#include "engine/formats/disk/files.h"
#include "engine/formats/model.h"

#include <algorithm>

namespace jitscope {

namespace fs = std::filesystem;

ModelFolder::ModelFolder(const Model& model) {
    if (model.files.empty()) {
        return;
    }
    const fs::path graph = fs::absolute(model.files.front());
    m_path = model.savedModelFolder.empty() && isFolder(model.path) ? fs::absolute(model.path) : graph.parent_path();
    std::error_code gone;
    m_realFolder = fs::canonical(m_path, gone);
    m_graphFolder = fs::canonical(graph, gone).parent_path();
}

std::optional<fs::path> ModelFolder::resolve(const fs::path& name) const {
    const fs::path named = m_path / name;
    std::error_code error;
    const fs::path real = fs::weakly_canonical(named, error);
    if (error || m_realFolder.empty() || name.native().find('\0') != std::string::npos) {
        return std::nullopt;
    }
    if (std::ranges::mismatch(m_realFolder, real).in1 == m_realFolder.end()) {
        return real;
    }
    const fs::path inside = named.lexically_normal().lexically_relative(m_path.lexically_normal());
    const bool isBlob = m_graphFolder.filename() == "blobs" && real.parent_path() == m_graphFolder;
    const bool followsGraph = !inside.empty() && *inside.begin() != ".." && (isBlob || real == m_graphFolder / inside);
    return followsGraph ? std::optional(real) : std::nullopt;
}

} // namespace jitscope
