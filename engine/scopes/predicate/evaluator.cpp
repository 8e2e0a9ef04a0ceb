#include "engine/graph/basics/text.h"
#include "engine/scopes/predicate/expression.h"

#include <algorithm>

namespace jitscope::predicate {
namespace {

using Kind = Expression::Kind;
using Operator = Expression::Operator;

/// Nested comprehensions multiply and sums double, so the length of a predicate does not bound its work.
constexpr std::size_t maxStepsPerNode = 100'000;

bool isInteger(const Value& value) { return value.type == Type::Int || value.type == Type::Bool; }

class Evaluator {
public:
    Evaluator(std::string_view source, const Subject& subject) : m_source(source), m_subject(subject) {}

    bool truthOf(const Expression& expression) { return isTruthy(valueOf(expression), m_subject); }

private:
    Value valueOf(const Expression& expression) {
        try {
            Value value = compute(expression);
            const bool isNewCollection = value.items && !expression.value.items;
            m_steps += 1 + value.text.size() / 64 + (isNewCollection ? weightOf(value) : 0);
            if (m_steps > maxStepsPerNode) {
                throw Fault(concat("the predicate takes more than ", counted(maxStepsPerNode, "step")));
            }
            return value;
        } catch (const Fault& fault) {
            failAt(m_source, expression.place, concat(fault.what(), ", at node '", printable(m_subject.name), '\''));
        }
    }

    /// Collections share their items, so a small one can stand for more than could ever be compared.
    static std::size_t weightOf(const Value& value) {
        std::size_t weight = value.text.size() / 64;
        for (std::size_t i = 0; value.items && i < value.items->size() && weight <= maxStepsPerNode; ++i) {
            weight += 1 + weightOf((*value.items)[i]);
        }
        return weight;
    }

    Value compute(const Expression& expression) {
        const std::vector<Expression>& operands = expression.operands;
        switch (expression.kind) {
        case Kind::Conditional:
            return valueOf(operands[truthOf(operands[1]) ? 0 : 2]);
        case Kind::Or:
        case Kind::And:
            return firstThatIs(expression.kind == Kind::Or, operands);
        case Kind::Not:
            return Value::ofBool(!truthOf(operands[0]));
        case Kind::Compare:
            return Value::ofBool(holds(expression));
        case Kind::Sum: {
            const Value left = valueOf(operands[0]);
            return sum(left, valueOf(operands[1]), expression.name == "-");
        }
        case Kind::Negate:
            return sum(Value::ofInt(0), valueOf(operands[0]), true);
        case Kind::Literal:
            return expression.value;
        case Kind::Stateful:
            if (!m_subject.node.def->isRegistered) {
                throw Fault(concat("the op '", printable(m_subject.node.op.name()),
                                   "' is not registered, so it is unknown whether it is stateful"));
            }
            return Value::ofBool(m_subject.node.def->isStateful);
        case Kind::Variable:
            return std::find_if(m_variables.rbegin(), m_variables.rend(),
                                [&](const auto& each) { return each.first == expression.name; })
                ->second;
        case Kind::Collection:
            return expression.value.items ? expression.value : Value::ofItems(expression.type, valuesOf(operands));
        case Kind::Member:
            return memberOf(expression);
        case Kind::Function:
            return call(expression);
        case Kind::Match:
            return match(expression);
        case Kind::Index:
        case Kind::Slice:
            return subscript(valuesOf(operands));
        case Kind::Comprehension:
            return comprehension(expression, std::nullopt);
        }
        return {};
    }

    std::vector<Value> valuesOf(std::span<const Expression> expressions) {
        std::vector<Value> values;
        values.reserve(expressions.size());
        for (const Expression& expression : expressions) {
            values.push_back(valueOf(expression));
        }
        return values;
    }

    Value firstThatIs(bool truth, std::span<const Expression> operands) {
        for (const Expression& operand : operands.first(operands.size() - 1)) {
            if (Value value = valueOf(operand); isTruthy(value, m_subject) == truth) {
                return value;
            }
        }
        return valueOf(operands.back());
    }

    bool holds(const Expression& chain) {
        Value left = valueOf(chain.operands[0]);
        for (std::size_t i = 0; i < chain.operators.size(); ++i) {
            Value right = valueOf(chain.operands[i + 1]);
            if (!holds(left, chain.operators[i], right)) {
                return false;
            }
            left = std::move(right);
        }
        return true;
    }

    [[nodiscard]] bool holds(const Value& left, Operator comparison, const Value& right) const {
        switch (comparison) {
        case Operator::Equal:
        case Operator::NotEqual:
            return areEqual(left, right) == (comparison == Operator::Equal);
        case Operator::Less:
        case Operator::LessEqual:
            return isLess(left, right) || (comparison == Operator::LessEqual && areEqual(left, right));
        case Operator::Greater:
        case Operator::GreaterEqual:
            return isLess(right, left) || (comparison == Operator::GreaterEqual && areEqual(left, right));
        case Operator::In:
        case Operator::NotIn:
            return contains(right, left, m_subject) == (comparison == Operator::In);
        case Operator::Is:
        case Operator::IsNot:
            return (left.type == right.type && areEqual(left, right)) == (comparison == Operator::Is);
        }
        return false;
    }

    static Value sum(const Value& left, const Value& right, bool subtract) {
        if (isInteger(left) && isInteger(right)) {
            std::int64_t result = 0;
            if (subtract ? __builtin_sub_overflow(left.integer, right.integer, &result)
                         : __builtin_add_overflow(left.integer, right.integer, &result)) {
                throw Fault("the result does not fit in 64 bits");
            }
            return Value::ofInt(result);
        }
        if ((isInteger(left) || left.type == Type::Float) && (isInteger(right) || right.type == Type::Float)) {
            return Value::ofFloat(subtract ? left.number() - right.number() : left.number() + right.number());
        }
        if (subtract || left.type != right.type ||
            (!isText(left.type) && left.type != Type::Tuple && left.type != Type::List)) {
            throw Fault(concat(nameOf(right.type), subtract ? " cannot be taken from " : " cannot be added to ",
                               nameOf(left.type)));
        }
        if (isText(left.type)) {
            return Value::ofText(left.type, left.text + right.text);
        }
        std::vector<Value> items = *left.items;
        items.insert(items.end(), right.items->begin(), right.items->end());
        return Value::ofItems(left.type, std::move(items));
    }

    Value memberOf(const Expression& expression) {
        const Value owner = valueOf(expression.operands[0]);
        const Member* member =
            expression.member->owner == owner.type ? expression.member : findMember(owner.type, expression.name);
        if (member == nullptr) {
            throw Fault(concat(nameOf(owner.type), " has no '", expression.name, '\''));
        }
        const std::vector<Value> args = valuesOf(std::span(expression.operands).subspan(1));
        return member->apply({.self = owner, .args = args, .subject = m_subject});
    }

    Value call(const Expression& expression) {
        const Expression& operand = expression.operands[0];
        if (operand.isGenerator && !isOneOf(expression.name, {"any", "all"})) {
            throw Fault("only any() and all() take a generator");
        }
        const Value argument =
            operand.isGenerator ? comprehension(operand, expression.name == "any") : valueOf(operand);
        return expression.member->apply({.self = {}, .args = {&argument, 1}, .subject = m_subject});
    }

    Value match(const Expression& expression) {
        const Value text = valueOf(expression.operands[1]);
        if (text.type != expression.operands[0].type) {
            throw Fault(concat("a ", nameOf(expression.operands[0].type), " pattern cannot match ", nameOf(text.type)));
        }
        const auto test = expression.name == "search"  ? &Pattern::occursIn
                          : expression.name == "match" ? &Pattern::matchesStartOf
                                                       : &Pattern::matchesAllOf;
        return {.type = (*expression.pattern.*test)(text.text) ? Type::Match : Type::None};
    }

    [[nodiscard]] Value subscript(const std::vector<Value>& operands) const {
        const Value& owner = operands[0];
        const bool isSlice = operands.size() == 3;
        if (owner.type == Type::AttrMap && !isSlice && operands[1].type == Type::Str) {
            return {.type = Type::Attr, .attr = m_subject.node.attr(operands[1].text)};
        }
        if (!isText(owner.type) && owner.type != Type::Tuple && owner.type != Type::List) {
            throw Fault(concat(nameOf(owner.type), " cannot be indexed with ", nameOf(operands[1].type)));
        }
        const std::int64_t size = owner.items ? std::ssize(*owner.items) : std::ssize(owner.text);
        const auto position = [&](const Value& index, std::int64_t fallback) {
            if (isSlice && index.type == Type::None) {
                return fallback;
            }
            if (!isInteger(index)) {
                throw Fault(concat("an index has to be an int, not ", nameOf(index.type)));
            }
            return index.integer < 0 ? index.integer + size : index.integer;
        };
        if (!isSlice) {
            const std::int64_t index = position(operands[1], 0);
            if (index < 0 || index >= size) {
                throw Fault(concat("the index ", operands[1].integer, " is out of range"));
            }
            return itemsOf(owner, m_subject)->begin()[index];
        }
        const std::int64_t begin = std::clamp<std::int64_t>(position(operands[1], 0), 0, size);
        const std::int64_t end = std::clamp(position(operands[2], size), begin, size);
        return owner.items ? Value::ofItems(owner.type, {owner.items->begin() + begin, owner.items->begin() + end})
                           : Value::ofText(owner.type, {owner.text.begin() + begin, owner.text.begin() + end});
    }

    /// Stops after the first item whose truth is `stopAt`.
    Value comprehension(const Expression& expression, std::optional<bool> stopAt) {
        const auto items = itemsOf(valueOf(expression.operands[0]), m_subject);
        std::vector<Value> results;
        for (const Value& item : *items) {
            m_variables.emplace_back(expression.name, item);
            if (expression.operands.size() < 3 || truthOf(expression.operands[2])) {
                results.push_back(valueOf(expression.operands[1]));
            }
            m_variables.pop_back();
            if (!results.empty() && isTruthy(results.back(), m_subject) == stopAt) {
                break;
            }
        }
        return Value::ofItems(Type::List, std::move(results));
    }

    std::string_view m_source;
    const Subject& m_subject;
    std::vector<std::pair<std::string_view, Value>> m_variables;
    std::size_t m_steps = 0;
};

} // namespace

bool evaluate(const Expression& expression, std::string_view source, const Subject& subject) {
    return Evaluator(source, subject).truthOf(expression);
}

} // namespace jitscope::predicate
