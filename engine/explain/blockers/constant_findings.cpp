#include "engine/explain/blockers/constant_findings.h"

#include "engine/explain/facts/op_facts.h"
#include "engine/explain/findings/wording.h"
#include "engine/graph/basics/text.h"

#include <algorithm>

namespace jitscope {
namespace {

struct SourceWords {
    /// Follows the source's name.
    std::string_view clause;
    std::string_view remedy;
};

SourceWords wordsFor(ValueSource source) {
    switch (source) {
    case ValueSource::Random:
        return {
            "which draws a random number when the code runs",
            "Use a constant maximum and mask the rest, or draw the number outside and pass it as an argument, which "
            "compiles once for each value."};
    case ValueSource::LoopCarried:
        return {"which changes from one iteration of the loop to the next",
                "Use the same maximum size in every iteration and mask the rest, or unroll the loop in Python."};
    case ValueSource::LoopResult:
        return {"a loop, which XLA does not run while compiling",
                "Compute the value without a loop, or outside the compiled code and pass it as an argument."};
    case ValueSource::VariableInControlFlow:
        return {"which reads a variable inside a loop or branch",
                "Read the variable before the loop or branch, and use that tensor inside."};
    case ValueSource::TensorList:
        return {"which reads a tensor list, and XLA does not look into lists while compiling",
                "Use the value that was written to the list, or keep such values in a plain tensor."};
    case ValueSource::Evaluation:
        return {"which XLA does not evaluate while compiling",
                "Use a constant maximum and mask the rest, or compute the value outside and pass it as an argument."};
    case ValueSource::DynamicSize:
        return {"which makes a size depend on the data, and this op does not accept a dynamic size",
                "Keep the tensor at its full size and mask it with the three-argument tf.where."};
    case ValueSource::Variable:
        return {"a variable", "Keep the variable to a few values, or make it a Python constant."};
    case ValueSource::Argument:
        return {"an argument", "Keep the argument to a few values: round it up to a bucket and mask the rest."};
    case ValueSource::Effect:
    case ValueSource::Constant:
        break;
    }
    return {"a stateful op, whose result exists only when the code runs",
            "Run it outside the compiled code, and pass its result as an argument."};
}

Finding wordNotAConstant(const Prediction& prediction, ConstantTrace& trace, WrittenId id, const ConstantInput& input) {
    const ConstantTrace::Verdict verdict = trace.verdict(id, input.position);
    const bool isUnsure = verdict.source == ValueSource::DynamicSize && verdict.isUnsure;
    const SourceWords words = wordsFor(verdict.source);
    Finding finding = findingAt(prediction, codes::notAConstant, isUnsure ? Severity::Warning : Severity::Error, id);
    finding.message = concat("Input ", input.position, " (", input.name, ") of ", nameAndOp(prediction, id),
                             " must be a compile-time constant. It ", isUnsure ? "may come" : "comes", " from ",
                             nameAndOp(prediction, verdict.node), ", ", words.clause, '.');
    finding.remedy = words.remedy;
    finding.path = trace.path(id, input.position);
    finding.related = {verdict.node};
    return finding;
}

Finding wordRecompilation(const Prediction& prediction, ConstantTrace& trace, WrittenId id,
                          const ConstantInput& input) {
    const ConstantTrace::Verdict verdict = trace.verdict(id, input.position);
    Finding finding = findingAt(prediction, codes::willRecompile, Severity::Warning, verdict.node);
    finding.message = concat("Each new value of ", quotedName(prediction, verdict.node),
                             " compiles the code again. XLA takes it as a constant for input ", input.position, " (",
                             input.name, ") of ", nameAndOp(prediction, id), '.');
    finding.remedy = wordsFor(verdict.source).remedy;
    finding.path = trace.path(id, input.position);
    finding.related = {id};
    return finding;
}

void addFault(const Prediction& prediction, FindingGroups& groups, Code code, Severity severity, WrittenId id,
              std::string problem) {
    groups.add(concat(code.name, severityName(severity)), id, [=, &prediction] {
        Finding finding = findingAt(prediction, code, severity, id);
        finding.message = concat(nameAndOp(prediction, id), ' ', problem);
        return finding;
    });
}

void checkList(const Prediction& prediction, const Shapes& shapes, ValueFlow& flow, WrittenId id,
               FindingGroups& groups) {
    const Node& node = prediction.painting.painted->graph[id];
    if (node.op == ops::EmptyTensorList || node.op == ops::StackV2) {
        const TensorInfo& size = shapes[flow.rootOf(inputAt(node, node.op == ops::StackV2 ? 0 : 1))];
        if (hasKnownValue(size) && size.elements->size() == 1 && *size.elements->front() < 0) {
            addFault(prediction, groups, codes::unboundedList, Severity::Error, id,
                     "has no maximum size, and XLA allocates a list once. The gradient of a loop without "
                     "maximum_iterations keeps its values in such a list.");
        }
    } else if (node.op == ops::TensorListSetItem && node.attr("resize_if_index_out_of_bounds").isTrue()) {
        addFault(prediction, groups, codes::unboundedList, Severity::Warning, id,
                 "writes to a list with dynamic_size=True, which cannot grow under XLA. Elements past its first "
                 "size are lost without an error.");
    }
}

void checkBranches(const Prediction& prediction, const Shapes& shapes, ValueFlow& flow, WrittenId id,
                   FindingGroups& groups) {
    const WrittenGraph& painted = *prediction.painting.painted;
    const std::vector<BodyId> bodies = painted.bodiesOf(id);
    for (std::int64_t position = 0; position < std::ssize(painted.bodies[bodies.front()].results); ++position) {
        const Shape& first = shapes[flow.rootOf(flow.resultOf(bodies.front(), position))].shape;
        const Shape& second = shapes[flow.rootOf(flow.resultOf(bodies.back(), position))].shape;
        if (first.hasRank && second.hasRank && first.rank() != second.rank()) {
            addFault(prediction, groups, codes::shapeNotFixed, Severity::Error, id,
                     concat("gives result ", position, " the shape ", first.toString(), " in one branch and ",
                            second.toString(), " in the other. XLA needs the same rank from both."));
            return;
        }
    }
}

void checkLoop(const Prediction& prediction, const Shapes& shapes, ValueFlow& flow, WrittenId id,
               FindingGroups& groups) {
    const WrittenGraph& painted = *prediction.painting.painted;
    const BodyId body = painted.bodiesOf(id).back();
    const std::vector<WrittenId>& args = painted.bodies[body].args;
    for (std::int64_t position = 0; position < std::ssize(args); ++position) {
        const Endpoint before{args[static_cast<std::size_t>(position)]};
        const WrittenId after = flow.rootOf(flow.resultOf(body, position)).node;
        if (!after || painted.graph[after].op != ops::ConcatV2 || shapes[before].shape.isFullyKnown()) {
            continue;
        }
        if (std::ranges::any_of(painted.graph[after].inputs,
                                [&](Endpoint part) { return flow.rootOf(part) == before; })) {
            addFault(prediction, groups, codes::shapeNotFixed, Severity::Error, after,
                     concat("makes a variable of the loop ", quotedName(prediction, id),
                            " longer in each iteration. XLA needs one shape for all iterations."));
        }
    }
}

} // namespace

void checkConstantInputs(const Prediction& prediction, ConstantTrace& trace, WrittenId id, FindingGroups& groups) {
    const Node& node = prediction.painting.painted->graph[id];
    for (const ConstantInput& input : constantInputsOf(node)) {
        const ConstantTrace::Verdict verdict = trace.verdict(id, input.position);
        const ValueSource worstAllowed = input.need == Need::Value ? ValueSource::Argument : ValueSource::DynamicSize;
        if (verdict.source > worstAllowed && input.need != Need::Nothing) {
            groups.add(concat("constant ", static_cast<int>(verdict.source), verdict.isUnsure, node.op), id,
                       [=, &prediction, &trace] { return wordNotAConstant(prediction, trace, id, input); });
            return;
        }
        if (verdict.source > ValueSource::Argument && node.op == ops::StridedSliceGrad && input.name != "shape" &&
            node.attr("shrink_axis_mask").asInt() == 0) {
            addFault(prediction, groups, codes::shapeNotFixed, Severity::Warning, id,
                     "is the gradient of a slice whose size is known only at run time, which XLA often fails to "
                     "compile. A tf.slice of constant size has no such problem.");
            return;
        }
        if (verdict.source == ValueSource::Argument || verdict.source == ValueSource::Variable) {
            groups.add(concat("recompile ", static_cast<int>(verdict.source)), verdict.node,
                       [=, &prediction, &trace] { return wordRecompilation(prediction, trace, id, input); });
        }
    }
}

void checkFixedShapes(const Prediction& prediction, const Shapes& shapes, ValueFlow& flow, WrittenId id,
                      FindingGroups& groups) {
    const WrittenGraph& painted = *prediction.painting.painted;
    if (!painted.firstBodyOf[id]) {
        checkList(prediction, shapes, flow, id, groups);
    } else if (painted.graph[id].is(OpFamily::If)) {
        checkBranches(prediction, shapes, flow, id, groups);
    } else if (painted.graph[id].is(OpFamily::While)) {
        checkLoop(prediction, shapes, flow, id, groups);
    }
}

} // namespace jitscope
