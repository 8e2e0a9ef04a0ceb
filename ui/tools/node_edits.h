#pragma once

#include "engine/graph/basics/ids.h"

#include <QColor>

#include <cstdint>
#include <vector>

namespace jitscope {

class Document;

enum class ToolEdit : std::uint8_t { Paint, Erase, Never };

/// Makes one undo step of an edit to painted nodes. Painting uses the current scope, or adds the first one. The
/// name scopes that the nodes fill are stored as such.
void editNodes(Document& document, ToolEdit edit, std::vector<WrittenId> nodes);

/// The colour in which to show that edit until it is analysed.
QColor previewColour(const Document& document, ToolEdit edit);

} // namespace jitscope
