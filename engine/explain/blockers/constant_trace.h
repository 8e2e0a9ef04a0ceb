#pragma once

#include "engine/explain/facts/compiled_code.h"

#include <map>
#include <vector>

namespace jitscope {

/// What keeps a value from being a plain constant when XLA compiles it, from the mildest to the worst.
enum class ValueSource : std::uint8_t {
    Constant, ///< Constants and static shapes.
    // TensorFlow hands the value to the compiler, and compiles again for each new one.
    Variable,
    Argument,
    /// A size that depends on the data. XLA knows an upper bound.
    DynamicSize,
    // XLA knows nothing.
    Evaluation, ///< An op that XLA does not evaluate while compiling.
    TensorList,
    VariableInControlFlow,
    LoopResult,
    LoopCarried,
    Effect, ///< Any other stateful op.
    Random,
};

/// Traces values of code that must be compiled back to their sources, across calls, branches, loops and tensor
/// lists. Each tensor is looked at once, however often it is asked for.
class ConstantTrace {
public:
    ConstantTrace(const WrittenGraph& painted, const CompiledCode& code, const Shapes& shapes, ValueFlow& flow)
        : m_painted(painted), m_code(code), m_shapes(shapes), m_flow(flow) {}

    struct Verdict {
        ValueSource source = ValueSource::Constant;
        WrittenId node;
        /// A size on the way may be unknown only to us, so a DynamicSize may well be static.
        bool isUnsure = false;
    };

    /// The worst source of an input of a compiled node.
    Verdict verdict(WrittenId consumer, int position);
    /// From that source to the consumer.
    std::vector<WrittenId> path(WrittenId consumer, int position);

private:
    struct Question {
        Endpoint tensor;
        /// Only its shape matters, not its value.
        bool ofShape = false;
        /// The way has left the unit, so whatever varies is an argument.
        bool isOutside = false;
        auto operator<=>(const Question&) const = default;
    };
    struct Answer {
        Verdict verdict;
        /// The next step towards the source; invalid at the source.
        Question next;
    };
    struct Step {
        ValueSource own = ValueSource::Constant;
        /// `own` counts only if an input is no constant; TensorFlow folds the op otherwise.
        bool isFoldable = false;
        bool isUnsure = false;
        std::vector<Question> inputs;
    };

    [[nodiscard]] Question ask(const Question& from, Endpoint tensor, bool ofShape) const;
    Step valueStep(const Question& question);
    Step shapeStep(const Question& question);
    Step variableStep(const Question& question);
    void askBranches(const Question& question, Step& step) const;
    const Answer& answer(const Question& question);
    [[nodiscard]] Answer combine(const Question& question, const Step& step) const;

    const WrittenGraph& m_painted;
    const CompiledCode& m_code;
    const Shapes& m_shapes;
    ValueFlow& m_flow;
    std::map<Question, Answer> m_answers;
};

} // namespace jitscope
