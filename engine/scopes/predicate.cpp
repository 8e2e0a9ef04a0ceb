#include "engine/scopes/predicate.h"

#include "engine/graph/basics/text.h"
#include "engine/scopes/painting.h"
#include "engine/scopes/predicate/expression.h"

#include <array>

namespace jitscope {

struct Predicate::Program {
    std::string source;
    predicate::Expression expression;
};

PredicateError::PredicateError(int column, int length, const std::string& problem, std::string suggestion)
    : Error(Kind::Usage, concat("column ", column, ": ", problem), codes::predicateFailed), m_column(column),
      m_length(length), m_suggestion(std::move(suggestion)) {}

Predicate Predicate::parse(std::string_view text) {
    if (text.size() > maxPredicateBytes) {
        throw PredicateError(1, 1, concat("the predicate is longer than ", counted(maxPredicateBytes, "byte")));
    }
    Predicate result;
    result.m_program = std::make_shared<const Program>(Program{std::string(text), predicate::parseExpression(text)});
    return result;
}

std::optional<bool> Predicate::constant() const {
    const predicate::Expression& root = m_program->expression;
    if (root.kind != predicate::Expression::Kind::Literal || root.type != predicate::Type::Bool) {
        return std::nullopt;
    }
    return root.value.integer != 0;
}

bool Predicate::evaluate(const Node& node, std::string_view name) const {
    return predicate::evaluate(m_program->expression, m_program->source, {.node = node, .name = name});
}

std::string Predicate::toPython() const {
    const std::string text = predicate::toPython(m_program->expression);
    // TensorFlow stores the answer in a boolean attribute, which accepts neither a match nor a string.
    return m_program->expression.type == predicate::Type::Bool ? text : concat("bool(", text, ')');
}

PredicateMatches matchPredicate(std::string_view text, const WrittenGraph& written, std::span<const WrittenId> among) {
    try {
        const Predicate predicate = Predicate::parse(text);
        PredicateMatches matches;
        for (const WrittenId id : among) {
            if (canPaint(written, id) && predicate.evaluate(written.graph[id], written.localName(id))) {
                matches.matched.push_back(id);
            }
        }
        return matches;
    } catch (const PredicateError& error) {
        return {.error = error};
    }
}

std::span<const PredicatePreset> predicatePresets() {
    static constexpr auto presets = std::to_array<PredicatePreset>({
        {"Every op", "True"},
        {"No op (a hole)", "False"},
        {"Stateless ops", "not stateful"},
        {"Matrix products only", "'matmul' in node_def.op.lower()"},
        {"All but matrix products and convolutions", "not re.search('MatMul|Conv[23]D|Einsum', node_def.op)"},
        {"All but random ops", "not re.search('Random|TruncatedNormal|Multinomial', node_def.op)"},
        {"All but Softmax", "node_def.op not in ('Softmax', 'LogSoftmax')"},
        {"All but ops with data-dependent shapes", "node_def.op not in ('Where', 'Unique', 'DynamicPartition')"},
        {"Floating-point ops only", "node_def.attr['T'].type in (tf.float16, tf.bfloat16, tf.float32, tf.float64)"},
        {"Ops not placed on the CPU", "'cpu' not in node_def.device.lower()"},
    });
    return presets;
}

} // namespace jitscope
