#include "engine/explain/blockers/constant_trace.h"

#include "engine/explain/facts/op_facts.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"
#include "engine/graph/structure/signature.h"

#include <algorithm>

namespace jitscope {
namespace {

bool closesLoop(const GraphOf<WrittenId>& graph, const Node& node) {
    return node.is(OpFamily::Merge) && std::ranges::any_of(node.inputs, [&](Endpoint input) {
               return input.node && graph[input.node].is(OpFamily::NextIteration);
           });
}

bool usesVariable(const Node& node) { return node.def->resource == ResourceKind::Variable && !node.is(traits::random); }

} // namespace

ConstantTrace::Question ConstantTrace::ask(const Question& from, Endpoint tensor, bool ofShape) const {
    const bool leaves = tensor.node && m_code.unitOf[tensor.node] != m_code.unitOf[from.tensor.node];
    return {.tensor = tensor, .ofShape = ofShape, .isOutside = from.isOutside || leaves};
}

void ConstantTrace::askBranches(const Question& question, Step& step) const {
    for (const BodyId body : m_painted.bodiesOf(question.tensor.node)) {
        step.inputs.push_back(ask(question, m_flow.resultOf(body, question.tensor.port), question.ofShape));
    }
}

/// A read, or a write that a read waits for.
ConstantTrace::Step ConstantTrace::variableStep(const Question& question) {
    const WrittenId id = question.tensor.node;
    const Node& node = m_painted.graph[id];
    Step step{.own = node.op == ops::AssignVariableOp ? ValueSource::Constant : ValueSource::Variable};
    for (WrittenId call = m_painted.enclosingCall(id); call && !question.isOutside;
         call = m_painted.enclosingCall(call)) {
        if (m_code.unitOf[call] >= 0 && m_painted.graph[call].is(traits::functionalControl)) {
            return {.own = ValueSource::VariableInControlFlow};
        }
    }
    for (std::size_t i = 1; i < node.inputs.size(); ++i) {
        step.inputs.push_back(ask(question, node.inputs[i], false));
    }
    for (const WrittenId control : node.controlInputs) {
        const Node& before = m_painted.graph[control];
        if (step.own == ValueSource::Variable && usesVariable(before) && before.def->access != ResourceAccess::Read &&
            inputAt(before, 0) == inputAt(node, 0)) {
            step.inputs.push_back(ask(question, {control}, false));
        }
    }
    return step;
}

ConstantTrace::Step ConstantTrace::valueStep(const Question& question) {
    using enum ValueSource;
    const WrittenId id = question.tensor.node;
    const Node& node = m_painted.graph[id];
    if (m_flow.isLoopCarried(id) || closesLoop(m_painted.graph, node)) {
        return {.own = LoopCarried};
    }
    if (node.is(OpFamily::While) || node.is(OpFamily::Exit)) {
        return {.own = LoopResult};
    }
    if (const Endpoint from = m_flow.passedFrom(question.tensor); from.node) {
        return {.inputs = {ask(question, from, false)}};
    }
    if (node.is(OpFamily::Constant) || hasKnownValue(m_shapes[question.tensor]) || node.is(traits::knownWhenCompiled)) {
        return {};
    }
    if (node.def->isMetadataOp) {
        return {.inputs = {ask(question, inputAt(node, question.tensor.port), true)}};
    }
    if (node.is(traits::feed)) {
        return {.own = Argument};
    }
    if (node.is(traits::random)) {
        return {.own = Random};
    }
    if (usesVariable(node)) {
        return variableStep(question);
    }
    Step step;
    if (m_painted.firstBodyOf[id]) {
        step.inputs.push_back(ask(question, inputAt(node, 0), false));
        askBranches(question, step);
        return step;
    }
    if (node.def->isStateful && !isOneOf(node.op, {ops::CheckNumerics, ops::Empty})) {
        return {.own = Effect};
    }
    if (hasInputOfType(node, DataType::Variant) && !hasOutputOfType(node, DataType::Variant)) {
        step.own = TensorList;
    } else if (node.is(traits::opaqueToEvaluation)) {
        step = {.own = Evaluation, .isFoldable = true};
    }
    for (const Endpoint input : node.inputs) {
        step.inputs.push_back(ask(question, input, false));
    }
    return step;
}

ConstantTrace::Step ConstantTrace::shapeStep(const Question& question) {
    const WrittenId id = question.tensor.node;
    const Node& node = m_painted.graph[id];
    const Shape& shape = m_shapes[question.tensor].shape;
    if (shape.isFullyKnown()) {
        return {};
    }
    Step step{.isUnsure = !shape.hasRank};
    Endpoint from = node.is(OpFamily::Arg) ? m_flow.callerInput(id) : m_flow.passedFrom(question.tensor);
    if (node.is(OpFamily::While)) {
        from = inputAt(node, question.tensor.port);
    }
    if (question.isOutside || (!from.node && node.inputs.empty())) {
        // What enters the unit has a static shape by the time it is compiled.
        step.isUnsure = true;
    } else if (from.node) {
        step.inputs.push_back(ask(question, from, true));
    } else if (m_painted.firstBodyOf[id]) {
        askBranches(question, step);
    } else if (node.is(traits::dataDependentShape)) {
        step.own = ValueSource::DynamicSize;
    } else {
        for (const Endpoint input : node.inputs) {
            step.inputs.push_back(ask(question, input, true));
        }
        for (const ConstantInput& input : constantInputsOf(node)) {
            step.inputs.push_back(ask(question, inputAt(node, input.position), false));
        }
    }
    return step;
}

ConstantTrace::Answer ConstantTrace::combine(const Question& question, const Step& step) const {
    using enum ValueSource;
    Answer result{.verdict = {.isUnsure = step.isUnsure}};
    for (const Question& input : step.inputs) {
        Verdict verdict = m_answers.at(input).verdict;
        if (question.ofShape) {
            // A size that a run-time value decides is dynamic; one that an argument decides is static.
            verdict.source = verdict.source >= DynamicSize ? DynamicSize : Constant;
        }
        verdict.isUnsure |= result.verdict.isUnsure;
        result.verdict.isUnsure = verdict.isUnsure;
        if (verdict.source > result.verdict.source) {
            result = {.verdict = verdict, .next = input};
        }
    }
    ValueSource own = step.isFoldable && result.verdict.source == Constant ? Constant : step.own;
    if (question.isOutside && own > Argument) {
        own = step.inputs.empty() ? Argument : Constant;
    }
    if (own > result.verdict.source) {
        result = {.verdict = {.source = own, .node = question.tensor.node, .isUnsure = result.verdict.isUnsure}};
    }
    return result;
}

const ConstantTrace::Answer& ConstantTrace::answer(const Question& question) {
    struct Frame {
        Question question;
        Step step;
        std::size_t next = 0;
    };
    std::vector<Frame> stack;
    // An open question counts as constant, which only a malformed graph with a cycle can observe.
    const auto open = [&](const Question& asked) {
        if (m_answers.emplace(asked, Answer()).second && asked.tensor.node) {
            stack.push_back({.question = asked, .step = asked.ofShape ? shapeStep(asked) : valueStep(asked)});
        }
    };
    open(question);
    while (!stack.empty()) {
        Frame& frame = stack.back();
        if (frame.next < frame.step.inputs.size()) {
            const Question input = frame.step.inputs[frame.next++];
            open(input);
        } else {
            m_answers[frame.question] = combine(frame.question, frame.step);
            stack.pop_back();
        }
    }
    return m_answers.at(question);
}

ConstantTrace::Verdict ConstantTrace::verdict(WrittenId consumer, int position) {
    return answer(ask({.tensor = {consumer}}, inputAt(m_painted.graph[consumer], position), false)).verdict;
}

std::vector<WrittenId> ConstantTrace::path(WrittenId consumer, int position) {
    std::vector<WrittenId> nodes{consumer};
    for (Question question = ask({.tensor = {consumer}}, inputAt(m_painted.graph[consumer], position), false);
         question.tensor.node; question = answer(question).next) {
        nodes.push_back(question.tensor.node);
    }
    std::ranges::reverse(nodes);
    return nodes;
}

} // namespace jitscope
