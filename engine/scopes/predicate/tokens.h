#pragma once

#include "engine/scopes/predicate/values.h"

#include <string>
#include <string_view>
#include <vector>

namespace jitscope::predicate {

/// Bytes of the predicate's text.
struct Place {
    std::size_t begin = 0;
    std::size_t end = 0;
};

/// Throws a PredicateError for that part of `source`. A suggestion is also added to the message.
[[noreturn]] void failAt(std::string_view source, Place place, const std::string& problem,
                         std::string_view suggestion = {});

struct Token {
    enum class Kind : std::uint8_t { Name, Symbol, Literal, End };

    Kind kind = Kind::End;
    Place place;
    std::string_view text;
    /// Of a literal.
    Value value;
};

/// The last token is the end. Throws a PredicateError.
std::vector<Token> tokenize(std::string_view source);

} // namespace jitscope::predicate
