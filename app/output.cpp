#include "app/output.h"

#include "engine/graph/basics/text.h"

#include <nlohmann/json.hpp>

#include <iostream>

namespace jitscope {

void printJson(const Json& value) { std::cout << value.dump(-1, ' ', false, Json::error_handler_t::replace) << '\n'; }

void printLine(std::string_view line) { std::cout << printable(line) << '\n'; }

void printWarning(std::string_view message) { std::cerr << "jitscope: warning: " << printable(message) << '\n'; }

void printError(std::string_view message) {
    // TensorFlow's text for a cycle has several lines; indenting them keeps a name from posing as a message.
    const char* lead = "jitscope: error: ";
    for (const std::string_view line : split(trimmed(message), '\n')) {
        std::cerr << lead << printable(line) << '\n';
        lead = "    ";
    }
}

} // namespace jitscope
