#pragma once

#include "engine/formats/model.h"
#include "engine/formats/stored_message.h"
#include "engine/formats/writing/graph_edits.h"

#include <optional>
#include <string>

namespace jitscope {

struct MessageRequest {
    /// The file's message is wrapped or unwrapped to become this.
    MessageKind kind = MessageKind::GraphDef;
    bool asText = false;
    /// For a graph that becomes a SavedModel and has no signature of its own.
    std::optional<Signature> signature;
};

struct WrittenMessage {
    std::string content;
    /// Unknown fields have no name in the binary format and no number in text, so they cannot cross between them.
    std::size_t lostFields = 0;
};

/// A graph as it was read, with edits. Throws a File error when it grows past the limit of a message.
WrittenMessage writeMessage(const StoredGraph& stored, const GraphEdits& edits, const MessageRequest& request);

} // namespace jitscope
