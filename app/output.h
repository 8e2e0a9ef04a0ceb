#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string_view>

/// Results go to stdout; progress and warnings go to stderr.
namespace jitscope {

/// Keys are sorted, which keeps objects with a key per node quick to build.
using Json = nlohmann::json;

/// Invalid UTF-8 in a name is replaced, never an error.
void printJson(const Json& value);
/// Control characters are spelt out, so text from a model cannot steer the terminal or fake a line.
void printLine(std::string_view line = {});
void printWarning(std::string_view message);
void printError(std::string_view message);

} // namespace jitscope
