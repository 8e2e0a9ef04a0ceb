#pragma once

#include <memory>
#include <string_view>

namespace re2 {
class RE2;
}

namespace jitscope {

/// A regular expression as Python's re module reads it, less look-around and back-references, so that matching takes
/// linear time. Cheap to copy and safe to share between threads.
class Pattern {
public:
    /// Throws a Usage error that says what is wrong with it.
    explicit Pattern(std::string_view text, bool ignoreCase = false);

    [[nodiscard]] bool occursIn(std::string_view text) const;
    [[nodiscard]] bool matchesStartOf(std::string_view text) const;
    [[nodiscard]] bool matchesAllOf(std::string_view text) const;

private:
    std::shared_ptr<const re2::RE2> m_compiled;
};

} // namespace jitscope
