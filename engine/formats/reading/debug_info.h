#pragma once

#include "engine/formats/model.h"

#include <string>
#include <string_view>
#include <vector>

namespace jitscope {

/// One frame of the Python stack that made a node.
struct SourceFrame {
    std::string file;
    int line = 0;
    std::string function;
    /// The text of the line, where the file has it.
    std::string code;

    /// False inside TensorFlow, Keras and other installed packages.
    [[nodiscard]] bool isUserCode() const;
};

/// From the outside in; empty when the file does not say. `function` is empty for a top-level node. The stacks come
/// from the graph's debug_info or a SavedModel's debug folder, which is read on first use. Safe from any thread.
std::vector<SourceFrame> sourceFramesOf(const StoredGraph& stored, std::string_view function, std::string_view node);

} // namespace jitscope
