// Finds the op names that a predicate spells out, so that a misspelt one can be reported.

#include "engine/graph/basics/text.h"
#include "engine/scopes/predicate.h"
#include "engine/scopes/predicate/expression.h"

#include <algorithm>

namespace jitscope {
namespace {

using predicate::Expression;
using Kind = Expression::Kind;

/// Set when the expression is node_def.op, perhaps in another case.
std::optional<OpTest::Case> caseOfOp(const Expression& expression) {
    if (expression.kind != Kind::Member) {
        return std::nullopt;
    }
    if (expression.name == "op") {
        return OpTest::Case::AsIs;
    }
    if (!isOneOf(expression.name, {"lower", "upper"}) || !caseOfOp(expression.operands.front())) {
        return std::nullopt;
    }
    return expression.name == "lower" ? OpTest::Case::Lower : OpTest::Case::Upper;
}

void addStrings(std::vector<OpTest>& tests, const Expression& op, const Expression& strings, OpTest::Part part) {
    const std::optional<OpTest::Case> letterCase = caseOfOp(op);
    if (letterCase && strings.kind == Kind::Literal && strings.type == predicate::Type::Str) {
        tests.push_back({.text = strings.value.text, .part = part, .letterCase = *letterCase});
    } else if (letterCase && strings.kind == Kind::Collection) {
        for (const Expression& item : strings.operands) {
            addStrings(tests, op, item, part);
        }
    }
}

void collect(std::vector<OpTest>& tests, const Expression& expression) {
    using enum Expression::Operator;
    const std::vector<Expression>& operands = expression.operands;
    for (std::size_t i = 0; expression.kind == Kind::Compare && i < expression.operators.size(); ++i) {
        const Expression::Operator comparison = expression.operators[i];
        const bool isEquality = comparison == Equal || comparison == NotEqual;
        const bool isMembership = comparison == In || comparison == NotIn;
        if (isEquality || (isMembership && operands[i + 1].kind == Kind::Collection)) {
            addStrings(tests, operands[i], operands[i + 1], OpTest::Part::Whole);
        }
        if (isEquality || isMembership) {
            addStrings(tests, operands[i + 1], operands[i], isEquality ? OpTest::Part::Whole : OpTest::Part::Any);
        }
    }
    if (expression.kind == Kind::Member && operands.size() == 2 &&
        isOneOf(expression.name, {"startswith", "endswith"})) {
        addStrings(tests, operands[0], operands[1],
                   expression.name == "endswith" ? OpTest::Part::End : OpTest::Part::Start);
    }
    for (const Expression& operand : operands) {
        collect(tests, operand);
    }
}

} // namespace

std::string OpTest::inItsCase(std::string_view op) const {
    std::string name = letterCase == Case::Lower ? lowered(op) : std::string(op);
    if (letterCase == Case::Upper) {
        std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::toupper(letter); });
    }
    return name;
}

bool OpTest::canHoldFor(std::string_view op) const {
    const std::string name = inItsCase(op);
    return part == Part::Whole   ? name == text
           : part == Part::Start ? name.starts_with(text)
           : part == Part::End   ? name.ends_with(text)
                                 : name.find(text) != std::string::npos;
}

std::vector<OpTest> opTestsOf(std::string_view text) {
    std::vector<OpTest> tests;
    try {
        collect(tests, predicate::parseExpression(text.substr(0, maxPredicateBytes)));
    } catch (const PredicateError&) {
        return {};
    }
    return tests;
}

} // namespace jitscope
