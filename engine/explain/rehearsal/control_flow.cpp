#include "engine/explain/rehearsal/control_flow.h"

#include "engine/explain/findings/finding.h"
#include "engine/explain/rehearsal/rules/rules.h"
#include "engine/graph/basics/text.h"

#include <algorithm>
#include <array>
#include <utility>

namespace jitscope::rehearsal {
namespace {

bool isList(const Value& value) { return value.type == DataType::Variant; }

std::string describe(const Value& value) {
    if (!isList(value)) {
        return value.shapeText();
    }
    return value.content ? concat("of a list of ", value.dim(0).toString(), " × ", describe(*value.content))
                         : "of a list without an element shape";
}

/// An If always passes constants on, and the others if they were traced for XLA.
bool passesConstants(const Node& node) {
    return node.is(OpFamily::If) || node.attrs["_xla_propagate_compile_time_consts"].isTrue();
}

/// Whether the test holds for that argument of any of the bodies.
template <typename Test>
bool anyArg(const Bodies& bodies, std::span<const BodyId> own, std::size_t position, const Test& holds) {
    return std::ranges::any_of(own, [&](BodyId body) {
        const std::vector<WrittenId>& args = bodies.painted().bodies[body].args;
        return position < args.size() && holds(args[position]);
    });
}

/// A tensor enters a branch or a loop as a constant, or with its bounds, only if XLA knows every element. A Case tries
/// that for each argument, and the others for those that some op inside needs.
void enter(Step& step, Bodies& bodies, std::span<const BodyId> compiled, std::size_t position, Value& argument) {
    const bool isCase = step.node.is(OpFamily::Case);
    const auto isDemanded = [&](bool whenUnknown) {
        return isCase || anyArg(bodies, compiled, position,
                                [&](WrittenId arg) { return bodies.isDemanded(arg).value_or(whenUnknown); });
    };
    const bool isTried = passesConstants(step.node) && isDemanded(false) && !isList(argument);
    if (const Cell* size = argument.boundedDim(); size != nullptr && isTried) {
        if (isCase) {
            requireEvaluable(step, argument);
        }
        if (argument.hasKnownBounds &&
            anyArg(bodies, compiled, position, [&](WrittenId arg) { return bodies.isRead(arg); })) {
            step.refuse(
                {.code = codes::dynamicSize,
                 .remedy = "size-inside",
                 .text =
                     concat("takes a tensor that has just been given the dynamic shape ", argument.shapeText(),
                            ". XLA passes the bounds of its elements in with it, which it cannot do for such a shape."),
                 .isUnimplemented = true,
                 .isLate = true},
                *size);
        } else if (argument.whole.isStatic() && !argument.whole.isParameter) {
            std::ranges::transform(argument.dims, argument.dims.begin(), &Cell::atBound);
        }
    }
    if (isList(argument)) {
        argument.setWhole({.source = Source::TensorList});
    } else if (argument.whole.isUnknown()) {
        argument.cells.clear();
    } else if (!passesConstants(step.node) && argument.whole.source != Source::Constant) {
        argument.setWhole({.source = Source::SavedControlFlow});
    }
    if (!isDemanded(true)) {
        markParameter(argument);
    }
    argument.isFreshlySized = argument.hasKnownBounds = argument.followsUnevenBranches = false;
}

std::vector<Value> argumentsOf(const Step& step, int first) {
    std::vector<Value> arguments;
    for (int i = first; i < step.inputCount(); ++i) {
        arguments.push_back(step.in(i));
    }
    return arguments;
}

/// Runs a branch or the body of a loop, which starts with no variable assigned. What it assigns is unknown afterwards,
/// but a variable that XLA has as a constant keeps that value.
std::vector<Value> runApart(Step& step, Bodies& bodies, BodyId body, std::span<const Value> arguments) {
    Record& record = step.record;
    std::map<WrittenId, Value> outer = std::exchange(record.assigned, {});
    std::set<WrittenId> before = std::exchange(record.assignedInside, {});
    ++record.controlDepth;
    std::vector<Value> results = bodies.run(body, arguments);
    --record.controlDepth;
    for (const auto& [variable, content] : record.assigned) {
        record.assignedInside.insert(variable);
    }
    for (const WrittenId variable : record.assignedInside) {
        if (const auto found = outer.find(variable); found != outer.end()) {
            found->second.setWhole({.source = Source::VariableInControlFlow});
        }
    }
    record.assigned = std::move(outer);
    record.assignedInside.merge(before);
    return results;
}

void setOutputs(Step& step, std::vector<Value> results) {
    results.resize(step.outputs.size());
    step.outputs = std::move(results);
}

/// XLA pads the smaller result of two branches, and makes that size dynamic.
void joinShapes(Step& step, std::size_t position, Value& joined, const Value& other) {
    const auto objection = [&] {
        return Objection{codes::shapeNotFixed, isList(joined) ? "element-shape" : "same-rank",
                         concat("gives result ", position, " the shape ", describe(joined), " in one branch and ",
                                describe(other), " in another. XLA needs the same rank from all.")};
    };
    if (!joined.hasRank || !other.hasRank) {
        joined.dims = {productOf(joined.dims).restingOn(productOf(other.dims))};
        joined.hasRank = false;
        return;
    }
    if (joined.rank() != other.rank() || (isList(joined) && !joined.content != !other.content)) {
        step.refuse(objection());
        return;
    }
    for (std::size_t axis = 0; axis < joined.dims.size(); ++axis) {
        Cell& size = joined.dims[axis];
        const bool differs = size.number() != other.dims[axis].number();
        size = size.restingOn(other.dims[axis]).with(std::max(size.high, other.dims[axis].high));
        size = differs && size.isStatic() ? step.dynamicSize(size) : size;
    }
    if (isList(joined) && joined.content) {
        Value content = *joined.content;
        joinShapes(step, position, content, *other.content);
        joined.content = std::make_shared<const Value>(std::move(content));
    }
}

/// What XLA knows of an element that `selector` chooses among the results of the branches.
Cell chosenCell(const Cell& selector, std::size_t taken, std::span<const Cell> choices) {
    Cell cell = choices[taken];
    const auto isSame = [&](const Cell& other) { return other.isStatic() && other.high == cell.high; };
    if (!selector.isStatic() || selector.gap) {
        for (const Cell& other : choices) {
            cell = cell.restingOn(other);
        }
        if (selector.isStatic() && !cell.isStatic() && std::ranges::any_of(choices, &Cell::isStatic)) {
            return {.source = Source::Compiler,
                    .isDoubtful = true,
                    .gap = selector.gap,
                    .low = cell.low,
                    .high = cell.high};
        }
    }
    cell = std::ranges::all_of(choices, isSame) ? cell : cell.restingOn(selector);
    cell.source = cell.isBounded() ? Source::LostBound : std::max(cell.source, Source::Compiler);
    return cell;
}

Value joinResults(Step& step, std::size_t position, std::span<const Value* const> results, const Cell& selector,
                  std::size_t taken) {
    Value joined = *results.front();
    joined.isFreshlySized = joined.hasKnownBounds = false;
    joined.sizedBy = step.id();
    const auto isUneven = [&](const Value* other) {
        const Value& first = *results.front();
        return first.rank() == other->rank() &&
               !std::ranges::equal(first.dims, other->dims, [](const Cell& a, const Cell& b) {
                   return a.gap || b.gap || a.isBounded() || b.isBounded() || a.number() == b.number();
               });
    };
    const bool isKnown = selector.isStatic() && !selector.isParameter;
    joined.followsUnevenBranches =
        !isKnown && !isList(joined) && !step.node.is(OpFamily::Merge) && std::ranges::any_of(results, isUneven);
    joined.hasLostSize = std::ranges::any_of(results, &Value::hasLostSize);
    std::vector<Cells> elements;
    Cells choices;
    for (const Value* result : results) {
        joinShapes(step, position, joined, *result);
        elements.push_back(result->cells);
        choices.push_back(result->whole);
    }
    const auto isFollowed = [&](const Cells& cells) { return cells.size() == elements.front().size(); };
    if (elements.front().empty() || joined.boundedDim() != nullptr || !std::ranges::all_of(elements, isFollowed)) {
        joined.setWhole(chosenCell(selector, taken, choices).restingOn(selector));
        return joined;
    }
    Cells cells;
    for (std::size_t i = 0; i < elements.front().size(); ++i) {
        std::ranges::transform(elements, choices.begin(), [&](const Cells& each) { return each[i]; });
        cells.push_back(chosenCell(selector, taken, choices));
    }
    joined.setCells(std::move(cells));
    return joined;
}

/// Whether each of the first results that has a dynamic size fits into the same one of the second.
bool fitInto(std::span<const Value> small, std::span<const Value> large) {
    return std::ranges::equal(small, large, [](const Value& a, const Value& b) {
        return a.boundedDim() == nullptr || a.rank() != b.rank() ||
               std::ranges::equal(a.dims, b.dims, std::less_equal(), &Cell::high, &Cell::high);
    });
}

/// Once its results have dynamic sizes, one branch of an If has to bound the other.
void requireOneBound(Step& step, std::span<const Value> first, std::span<const Value> second) {
    const auto hasBound = [](const Value& value) { return value.boundedDim() != nullptr; };
    const auto bounded = std::ranges::find_if(first, hasBound);
    if (fitInto(first, second) || fitInto(second, first)) {
        return;
    }
    Cell basis = *bounded->boundedDim();
    for (const std::span<const Value> results : {first, second}) {
        std::ranges::for_each(results, [&](const Value& value) { basis = basis.restingOn(productOf(value.dims)); });
    }
    step.require(false, basis, [] {
        return Objection{
            codes::dynamicSize, "keep-full-size",
            "has results of dynamic sizes in both branches, and neither branch has the larger bounds throughout."};
    });
}

void rehearseBranches(Step& step, Bodies& bodies, std::vector<BodyId> branches) {
    const Cell selector = step.in(0).scalar();
    const std::int64_t index = step.node.is(OpFamily::If) ? (selector.high != 0 ? 0 : 1) : selector.number();
    std::size_t taken =
        index >= 0 && index < std::ssize(branches) ? static_cast<std::size_t>(index) : branches.size() - 1;
    const bool isKnown = selector.isStatic() && !selector.isParameter;
    if (isKnown) {
        step.record.staticSelectors[step.id()] = selector;
    }
    // XLA compiles both branches of an If, whatever its condition.
    if (isKnown && !selector.gap && step.node.is(OpFamily::Case)) {
        for (const BodyId branch : branches) {
            if (branch != branches[taken]) {
                bodies.ruleOut(branch);
            }
        }
        branches = {branches[std::exchange(taken, 0)]};
    }

    if (step.node.is(OpFamily::Case)) {
        requireEvaluable(step, step.in(0));
    }
    std::vector<Value> arguments = argumentsOf(step, 1);
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        enter(step, bodies, branches, i, arguments[i]);
    }
    std::vector<std::vector<Value>> results;
    ++step.record.branchDepth;
    for (const BodyId branch : branches) {
        results.push_back(runApart(step, bodies, branch, arguments));
        results.back().resize(step.outputs.size());
    }
    --step.record.branchDepth;

    const std::size_t faultsBefore = step.record.faults.size();
    if (step.node.is(OpFamily::If)) {
        requireOneBound(step, results.front(), results.back());
    }
    for (std::size_t position = 0; position < step.outputs.size(); ++position) {
        std::vector<const Value*> choices;
        std::ranges::transform(results, std::back_inserter(choices), [&](const auto& each) { return &each[position]; });
        step.outputs[position] = joinResults(step, position, choices, selector, taken);
    }
    // From outside, XLA sees through the branches to what they were passed.
    if (std::ranges::none_of(step.inputs, [](const Value* input) { return input->whole.isParameter; })) {
        for (Value& output : step.outputs) {
            output.whole.isParameter = false;
            std::ranges::for_each(output.cells, [](Cell& cell) { cell.isParameter = false; });
        }
    }
    if (isKnown && selector.gap && step.node.is(OpFamily::Case)) {
        for (Fault& fault : std::span(step.record.faults).subspan(faultsBefore)) {
            fault.kind = Fault::Kind::Doubt;
            fault.gap = selector.gap;
        }
    }
}

void requireSameShape(Step& step, std::size_t position, const Value& before, const Value& after) {
    const auto objection = [&] {
        const bool grows = productOf(after.dims).high > productOf(before.dims).high && before.rank() == after.rank();
        return Objection{codes::shapeNotFixed, "loop-buffer",
                         concat(grows ? "makes its variable " : "changes its variable ", position,
                                grows ? " longer" : "", " in each iteration, from the shape ", describe(before), " to ",
                                describe(after), ". XLA needs one shape for all iterations.")};
    };
    if (!before.hasRank || !after.hasRank) {
        return;
    }
    for (int axis = 0; before.rank() == after.rank() && axis < before.rank(); ++axis) {
        const Cell first = before.dim(axis);
        const Cell last = after.dim(axis);
        if (first.number() != last.number() && first.gap.kind == Gap::Kind::Shape && first.gap == last.gap) {
            // The body changes this size, whatever the input's is.
            step.refuse(objection());
            return;
        }
        if (first.number() != last.number() && (first.gap || last.gap)) {
            step.doubt(objection(), first.restingOn(last).gap);
            return;
        }
    }
    if (step.requireEqual(before.dims, after.dims, objection) && isList(before) && before.content && after.content) {
        requireSameShape(step, position, *before.content, *after.content);
    }
}

void rehearseLoop(Step& step, Bodies& bodies, BodyId condition, BodyId body) {
    std::vector<Value> variables = argumentsOf(step, 0);
    const std::vector<WrittenId>& args = bodies.painted().bodies[body].args;
    for (std::size_t i = 0; i < std::min(args.size(), variables.size()); ++i) {
        if (bodies.isLoopCarried(args[i])) {
            variables[i].setWhole({.source = Source::LoopCarried});
            variables[i].hasKnownBounds = false;
        }
        enter(step, bodies, std::array{condition, body}, i, variables[i]);
    }
    const std::size_t faultsBefore = step.record.faults.size();
    std::vector<Value> results = runApart(step, bodies, body, variables);
    results.resize(variables.size());
    bool hasNewShapes = false;
    for (std::size_t i = 0; i < variables.size(); ++i) {
        // A list without an element shape gets the one that the body gives it.
        if (isList(variables[i]) && !variables[i].content && results[i].content) {
            variables[i].content = results[i].content;
            hasNewShapes = true;
        }
    }
    if (hasNewShapes && step.record.faults.size() == faultsBefore) {
        results = runApart(step, bodies, body, variables);
        results.resize(variables.size());
    }
    runApart(step, bodies, condition, variables);
    for (std::size_t i = 0; i < variables.size(); ++i) {
        requireSameShape(step, i, variables[i], results[i]);
        variables[i].setWhole({.source = Source::LoopResult});
    }
    setOutputs(step, std::move(variables));
}

} // namespace

void markParameter(Value& value) {
    if (value.whole.source != Source::Constant) {
        value.whole.isParameter = true;
        std::ranges::for_each(value.cells, [](Cell& cell) { cell.isParameter = true; });
        if (value.type == DataType::Resource && value.content) {
            Value content = *value.content;
            markParameter(content);
            value.content = std::make_shared<const Value>(std::move(content));
        }
    }
}

void rehearseCall(Step& step, Bodies& bodies) {
    const std::vector<BodyId> own = bodies.painted().bodiesOf(step.id());
    if (own.empty()) {
        return;
    }
    if (step.node.is(OpFamily::While)) {
        rehearseLoop(step, bodies, own.front(), own.back());
    } else if (step.node.is(OpFamily::If) || step.node.is(OpFamily::Case)) {
        rehearseBranches(step, bodies, own);
    } else {
        const int first = bodies.painted().bodies[own.front()].firstInput;
        setOutputs(step, bodies.run(own.front(), argumentsOf(step, first)));
    }
}

void rehearseMerge(Step& step, bool closesLoop) {
    const Cell selector{.source = closesLoop ? Source::LoopCarried : Source::Evaluation};
    if (closesLoop) {
        const auto start = std::ranges::find_if(step.inputs, &Value::hasRank);
        step.out() = start == step.inputs.end() ? step.in(0) : **start;
        step.out().setWhole(selector);
    } else if (!step.inputs.empty()) {
        step.out() = joinResults(step, 0, step.inputs, selector, 0);
    }
    step.out(1).setDims({});
    step.out(1).setWhole(selector);
}

} // namespace jitscope::rehearsal
