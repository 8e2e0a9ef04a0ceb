#pragma once

#include "engine/graph/ops/op_def.h"

#include <memory>
#include <string_view>

namespace google::protobuf {
class MessageLite;
}

/// From the small messages of a file to the engine's values.
namespace jitscope {

namespace proto {
class TensorShapeProto;
}

/// For bytes that have been inspected, or whose flaws do not matter: `message` gets what could be read.
bool parseInto(google::protobuf::MessageLite& message, std::string_view bytes);

/// Invalid for a number that no TensorFlow has used.
DataType decodeType(int number);
Shape decodeShape(const proto::TensorShapeProto& shape);
/// The content of a tensor stays in `bytes`, and keeps `owner` alive.
AttrValue decodeAttrValue(std::string_view bytes, const std::shared_ptr<const void>& owner);
OpDef decodeOpDef(std::string_view bytes);

} // namespace jitscope
