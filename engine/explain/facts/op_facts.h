#pragma once

#include "engine/graph/graph.h"

#include <string_view>
#include <vector>

/// Where compiled code ends, and what it needs of its inputs. tests/explain/jit_compile_programs.py established this.
namespace jitscope {

/// Feeds, fetches, variable handles and XlaClusterOutput: where values enter and leave compiled code.
bool isBoundaryOp(const Node& node);

/// How much XLA has to know of an input when it compiles.
enum class Need : std::uint8_t {
    Nothing, ///< The value is used if it is known, and the op compiles without it.
    Bound,   ///< The value, or an upper bound such as that of a dynamic dimension.
    Value,
};

struct ConstantInput {
    int position = 0;
    std::string_view name;
    Need need = Need::Value;
};

/// The inputs that TensorFlow's table lists as compile-time constants, as far as the node has them.
std::vector<ConstantInput> constantInputsOf(const Node& node);

} // namespace jitscope
