#pragma once

#include "engine/prepare/draft.h"

#include <string>
#include <string_view>

namespace jitscope {

/// How an entry of the attribute _class starts.
inline constexpr std::string_view colocationPrefix = "loc:@";

/// `requested`, with its unset parts taken from `outer`.
std::string completedDevice(const std::string& requested, const std::string& outer);

/// Gives every node a full device name, with soft placement. Nodes that ask for nothing go to `target` if they can.
/// The op tables have no GPU kernels, so which ops can run there is an estimate.
void place(Draft& draft);

} // namespace jitscope
