#pragma once

#include "engine/graph/library.h"

/// From the engine's values to messages.
namespace jitscope {

namespace proto {
class AttrValue;
class NodeDef;
class TensorShapeProto;
} // namespace proto

void encodeShape(const Shape& shape, proto::TensorShapeProto& out);
/// Replaces what `out` held.
void encodeAttrValue(const AttrValue& value, proto::AttrValue& out);
void encodeNode(const NodeDef& node, proto::NodeDef& out);

} // namespace jitscope
