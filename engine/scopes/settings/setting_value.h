#pragma once

#include <string>
#include <variant>
#include <vector>

namespace jitscope {

/// The value of any one setting. The first alternative leaves it to the model or the machine.
using SettingValue = std::variant<std::monostate, bool, std::string, std::vector<std::string>>;

} // namespace jitscope
