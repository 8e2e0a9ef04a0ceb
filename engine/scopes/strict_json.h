#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string_view>

namespace jitscope {

/// JSON, perhaps with comments. Throws a File error, which does not name the file, for bad syntax, for deep nesting
/// and for a key that appears twice in one object.
nlohmann::json parseStrictJson(std::string_view text);
/// Of a text that parseStrictJson() takes.
bool hasComments(std::string_view text);

} // namespace jitscope
