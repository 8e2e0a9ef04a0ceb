#pragma once

#include "engine/scopes/settings/machine.h"

namespace jitscope {

enum class Side : std::uint8_t { Input, Output };

/// Whether a node's ordinary kernel keeps one of its tensors in the host's memory even where the device has its own.
bool isInHostMemory(const Node& node, Side side, int position, DataType type, const DeviceType& device);

} // namespace jitscope
