#pragma once

#include "engine/scopes/pattern.h"
#include "engine/scopes/predicate/tokens.h"
#include "engine/scopes/predicate/values.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jitscope::predicate {

/// The parser refuses deeper trees, so everything that walks one may recurse.
inline constexpr int maxDepth = 50;

struct Expression {
    /// From the loosest binding to the tightest, as far as Negate.
    enum class Kind : std::uint8_t {
        Conditional, ///< The value if true, the condition, the value if false.
        Or,
        And,
        Not,
        Compare, ///< `operators` stand between the operands.
        Sum,     ///< `name` is "+" or "-".
        Negate,
        Literal, ///< With a `name` when it has one, such as "tf.float32".
        Stateful,
        Variable,
        Collection,
        Member,   ///< The owner, then a method's arguments.
        Function, ///< Its arguments.
        Match,    ///< The pattern, the text and perhaps the flags. `name` is the function of re.
        Index,
        Slice,        ///< The sequence and its two bounds, which may be None.
        Comprehension ///< The items, the result for each, and perhaps a condition. `name` is the variable.
    };
    enum class Operator : std::uint8_t {
        Equal,
        NotEqual,
        Less,
        LessEqual,
        Greater,
        GreaterEqual,
        In,
        NotIn,
        Is,
        IsNot
    };

    Kind kind = Kind::Literal;
    Type type = Type::Any;
    /// What to mark when it fails.
    Place place;
    std::string name;
    std::vector<Expression> operands;
    std::vector<Operator> operators;
    /// Of a literal, and of a collection of literals.
    Value value;
    /// For a Member whose owner has Type::Any, some member of that name.
    const predicate::Member* member = nullptr;
    std::optional<Pattern> pattern;
    /// Whether a comprehension stands in parentheses, and so is computed only as far as any() or all() read it.
    bool isGenerator = false;
    int depth = 1;
};

std::string_view spellingOf(Expression::Operator comparison);

/// Throws a PredicateError.
Expression parseExpression(std::string_view source);
/// Throws a PredicateError, with a column of `source`.
bool evaluate(const Expression& expression, std::string_view source, const Subject& subject);
std::string toPython(const Expression& expression);

} // namespace jitscope::predicate
