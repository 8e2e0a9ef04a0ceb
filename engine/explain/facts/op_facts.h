#pragma once

#include "engine/graph/graph.h"

#include <string_view>
#include <vector>

/// What explanations need to know about ops, beyond TensorFlow's tables. The facts about XLA's compiler were
/// established with tests/explain/jit_compile_programs.py.
namespace jitscope {

/// Switch, Merge, Enter, Exit, NextIteration and LoopCond.
bool isDataflowControl(const Node& node);
/// An If, a Case or a While.
bool isFunctionalControl(const Node& node);
/// An op that only Grappler's remapper makes.
bool isFusedOp(const Node& node);
/// A placeholder or an _Arg.
bool isFeed(const Node& node);
/// Feeds, fetches, variable handles and XlaClusterOutput: where values enter and leave compiled code.
bool isBoundaryOp(const Node& node);
/// Draws random numbers, from a state or from a seed.
bool isRandomOp(const Node& node);
/// The sizes of its results depend on the values of its data, as those of Where do.
bool hasDataDependentShape(const Node& node);
/// XLA does not evaluate it while compiling, even when it knows the inputs.
bool isOpaqueToEvaluation(const Node& node);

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
