#include "engine/scopes/pattern.h"

#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"

#include <re2/re2.h>

namespace jitscope {
namespace {

/// RE2 spells Python's "\Z" as "\z", and wants a lower bound in "{,N}".
std::string inRe2Syntax(std::string_view text) {
    std::string result;
    bool inClass = false;
    for (std::size_t i = 0; i < text.size(); ++i) {
        result += text[i];
        if (text[i] == '\\' && i + 1 < text.size()) {
            ++i;
            result += text[i] == 'Z' ? 'z' : text[i];
        } else if (text[i] == '[' || text[i] == ']') {
            inClass = text[i] == '[';
        } else if (!inClass && text.substr(i).starts_with("{,")) {
            result += '0';
        }
    }
    return result;
}

bool matches(const RE2& compiled, std::string_view text, RE2::Anchor anchor) {
    return compiled.Match({text.data(), text.size()}, 0, text.size(), anchor, nullptr, 0);
}

} // namespace

Pattern::Pattern(std::string_view text, bool ignoreCase) {
    RE2::Options options;
    options.set_log_errors(false);
    options.set_case_sensitive(!ignoreCase);
    m_compiled = std::make_shared<const RE2>(inRe2Syntax(text), options);
    if (!m_compiled->ok()) {
        const RE2::ErrorCode code = m_compiled->error_code();
        const bool mayBeUnsupported = code == RE2::ErrorBadPerlOp || code == RE2::ErrorBadEscape;
        throw Error(Error::Kind::Usage,
                    concat("the pattern '", printable(text), "' is not valid: ", printable(m_compiled->error()),
                           mayBeUnsupported ? " (look-around and back-references are not supported)" : ""));
    }
}

bool Pattern::occursIn(std::string_view text) const { return matches(*m_compiled, text, RE2::UNANCHORED); }
bool Pattern::matchesStartOf(std::string_view text) const { return matches(*m_compiled, text, RE2::ANCHOR_START); }
bool Pattern::matchesAllOf(std::string_view text) const { return matches(*m_compiled, text, RE2::ANCHOR_BOTH); }

} // namespace jitscope
