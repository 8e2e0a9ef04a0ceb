#pragma once

#include "engine/graph/library.h"

#include <cstdint>
#include <string_view>
#include <vector>

namespace jitscope::test {

/// The integers between the first and the last character, as in "[2,3]". A "?" is an unknown size.
std::vector<std::int64_t> integersIn(std::string_view bracketed);

/// Reads "Op(input, input:1, ^control) attr=value @device". A value is a type, true, false, an integer, "[integers]"
/// for a list, or else a string.
NodeDef parseNodeText(std::string_view name, std::string_view text);

} // namespace jitscope::test
