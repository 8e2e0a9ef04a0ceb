#pragma once

#include "engine/graph/basics/code.h"

#include <cstdint>
#include <stdexcept>
#include <string>

namespace jitscope {

/// A failure that the user can act on. The message is one line that names the cause. Any other exception is our bug.
class Error : public std::runtime_error {
public:
    enum class Kind : std::uint8_t {
        Usage, ///< A wrong option or value. Exit status 2.
        File,  ///< A file that cannot be read or written. Exit status 2.
        Model, ///< A readable model that has an error. Exit status 1.
    };

    Error(Kind kind, const std::string& message, Code code = {})
        : std::runtime_error(message), m_kind(kind), m_code(code) {}

    [[nodiscard]] Kind kind() const { return m_kind; }
    [[nodiscard]] Code code() const { return m_code; }

private:
    Kind m_kind;
    Code m_code;
};

} // namespace jitscope
