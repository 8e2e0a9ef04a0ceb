#pragma once

#include <string>
#include <string_view>

namespace jitscope {

/// Text that stays text in an element or a quoted attribute of HTML and SVG.
std::string escapedHtml(std::string_view text);

} // namespace jitscope
