#pragma once

#include <string_view>

namespace jitscope {

/// The name of the Python function behind "__inference_NAME_123" or "__forward_NAME_123". Any other stays as it is.
std::string_view pythonName(std::string_view function);

} // namespace jitscope
