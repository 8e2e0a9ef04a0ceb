#pragma once

#include "app/command_description.h"

#include <span>
#include <string>

/// The files that are installed with the program to describe its commands.
namespace jitscope {

std::string manPage(std::span<const CommandDescription> commands);
std::string bashCompletion(std::span<const CommandDescription> commands);
std::string zshCompletion(std::span<const CommandDescription> commands);
std::string fishCompletion(std::span<const CommandDescription> commands);

/// Puts a backslash before each of the `special` characters.
inline std::string backslashed(std::string_view text, std::string_view special) {
    std::string result;
    for (const char c : text) {
        result.append(special.find(c) == std::string_view::npos ? "" : "\\").push_back(c);
    }
    return result;
}

} // namespace jitscope
