#pragma once

#include "engine/graph/basics/error.h"
#include "engine/graph/functions/written_graph.h"

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace jitscope {

inline constexpr std::size_t maxPredicateBytes = 16'384;

/// A mistake in a predicate. what() is "column N: " and the problem.
class PredicateError : public Error {
public:
    /// Both count characters, the column from 1.
    PredicateError(int column, int length, const std::string& problem, std::string suggestion = {});

    [[nodiscard]] int column() const { return m_column; }
    [[nodiscard]] int length() const { return m_length; }
    /// The nearest valid name, to put in place of the marked text; may be empty.
    [[nodiscard]] const std::string& suggestion() const { return m_suggestion; }

private:
    int m_column;
    int m_length;
    std::string m_suggestion;
};

/// A jit scope's compile_ops: an expression in a subset of Python over `node_def` and `stateful`. It is interpreted
/// here and can reach nothing but the node. Immutable, cheap to copy and safe to share between threads.
class Predicate {
public:
    /// With or without a leading "lambda node_def:". Throws a PredicateError.
    static Predicate parse(std::string_view text);

    /// Set for a plain True or False.
    [[nodiscard]] std::optional<bool> constant() const;
    /// `name` is the node's name in its own function. Throws a PredicateError that names the node where Python
    /// would raise, or when `stateful` is asked of an unregistered op.
    [[nodiscard]] bool evaluate(const Node& node, std::string_view name) const;

    /// The same expression as one line of Python over `node_def`, `stateful`, `re` and `tf`, with its strings
    /// escaped afresh.
    [[nodiscard]] std::string toPython() const;

    struct Program;

private:
    std::shared_ptr<const Program> m_program;
};

/// What an editor shows while the user types.
struct PredicateMatches {
    std::vector<WrittenId> matched;
    /// The first mistake, in the text or on a node. Nothing is matched then.
    std::optional<PredicateError> error;
};
PredicateMatches matchPredicate(std::string_view text, const WrittenGraph& written, std::span<const WrittenId> among);

/// A place where a predicate compares node_def.op with a string.
struct OpTest {
    enum class Part : std::uint8_t { Whole, Start, End, Any };
    enum class Case : std::uint8_t { AsIs, Lower, Upper };

    std::string text;
    Part part = Part::Whole;
    Case letterCase = Case::AsIs;

    [[nodiscard]] bool isExact() const { return part == Part::Whole && letterCase == Case::AsIs; }
    [[nodiscard]] std::string inItsCase(std::string_view op) const;
    [[nodiscard]] bool canHoldFor(std::string_view op) const;
};
/// None for a predicate with a mistake.
std::vector<OpTest> opTestsOf(std::string_view text);

struct PredicatePreset {
    std::string_view title;
    std::string_view text;
};
std::span<const PredicatePreset> predicatePresets();

} // namespace jitscope
