#pragma once

#include "engine/graph/ops/op_def.h"
#include "tests/fuzz/targets/mutation.h"

#include <span>

namespace jitscope::fuzz {

/// A value of a type such as "int" or "list(shape)": mostly a likely one, and now and then an absurd one.
AttrValue randomAttr(std::string_view type, std::span<const std::string> functionNames, Random& random);

/// The attributes that no op declares and that TensorFlow's passes read.
const std::vector<AttrDef>& internalAttrs();

} // namespace jitscope::fuzz
