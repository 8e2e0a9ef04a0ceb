#pragma once

#include "engine/graph/ops/op_def.h"

#include <map>
#include <string>
#include <string_view>
#include <vector>

/// TensorFlow 2.19's op and kernel tables, built into the program. An op is decoded when first asked for, so the
/// tables cost nothing at start-up. Safe to call from any thread.
namespace jitscope {

/// Null when TensorFlow has no such op. The definition lives as long as the program.
const OpDef* findBuiltinOp(std::string_view name);
const OpDef* findBuiltinOp(OpType op);
/// The categories of --tf_xla_ops_to_cluster ("PW", "RED", ...) and their ops.
const std::map<std::string, std::vector<std::string>, std::less<>>& opCategories();

} // namespace jitscope
