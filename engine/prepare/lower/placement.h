#pragma once

#include "engine/prepare/draft.h"

#include <string>
#include <string_view>

namespace jitscope {

/// How an entry of the attribute _class starts.
inline constexpr std::string_view colocationPrefix = "loc:@";

/// `requested`, with its unset parts taken from `outer`.
std::string completedDevice(const std::string& requested, const std::string& outer);

/// Puts the tensors that a function is called with where an eager call has them, and its results with what makes them.
/// This comes before lowering, which hands the device of a tensor on to the loops and calls that take it.
void pinFunctionEnds(Draft& draft);

/// A session takes its feeds and gives its results on the host.
void pinSessionEnds(Draft& draft);

/// Gives every node a full device name, with soft placement. Nodes that ask for nothing go to the target if they can.
void place(Draft& draft, Loader loader);

} // namespace jitscope
