#pragma once

#include "engine/graph/values/literal.h"

#include <filesystem>
#include <memory>
#include <mutex>
#include <string_view>

namespace jitscope {

enum class MessageKind : std::uint8_t { GraphDef, MetaGraph, SavedModel };

class DebugIndex;

/// One graph of a file and the messages around it, in the binary format whatever the file's was.
class StoredMessage {
public:
    /// The outermost message. The views below lie within it.
    Bytes whole;
    MessageKind kind = MessageKind::GraphDef;
    /// Empty for a bare GraphDef.
    std::string_view metaGraph;
    std::string_view graphDef;
    /// It was text with fields that we do not know.
    bool hasVerbatimText = false;

    /// A SavedModel keeps its Python stacks in a file of their own.
    std::filesystem::path debugInfoFile;
    mutable std::once_flag debugIndexOnce;
    mutable std::shared_ptr<const DebugIndex> debugIndex;
};

} // namespace jitscope
