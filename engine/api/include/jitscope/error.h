#pragma once

#include <stdexcept>
#include <string>

namespace jitscope::api {

/// A failure that the caller can act on. what() names the cause; its wording may change.
class Error : public std::runtime_error {
public:
    enum class Kind {
        Usage, ///< A wrong argument or option.
        File,  ///< A file or a text that cannot be read.
        Model, ///< A readable model that TensorFlow would refuse.
    };

    Error(Kind kind, const std::string& message, std::string code = {});
    ~Error() override;

    [[nodiscard]] Kind kind() const;
    /// One of those that `jitscope codes` lists, or empty.
    [[nodiscard]] const std::string& code() const;

private:
    Kind m_kind;
    std::string m_code;
};

} // namespace jitscope::api
