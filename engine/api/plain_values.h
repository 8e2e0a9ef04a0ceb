#pragma once

#include "engine/graph/ops/op_def.h"

#include <string_view>

/// From the texts and numbers of the public interface to the engine's values. Each throws a Usage error.
namespace jitscope {

DataType typeNamed(std::string_view name);
/// -1 is an unknown dimension.
Shape shapeWithDims(std::vector<std::int64_t> dims);
/// Reads the text as the type that the op declares for the attribute.
AttrValue attrFromText(const OpDef& op, std::string_view name, std::string_view text);
/// There is a value for each element, or one for all.
Literal literalFromNumbers(DataType type, const Shape& shape, const std::vector<double>& values);

} // namespace jitscope
