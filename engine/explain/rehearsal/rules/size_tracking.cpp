// Where XLA loses track of a dynamic size, and stops with an internal error. tests/explain/verdicts/probe_operands.py
// finds these.

#include "engine/explain/rehearsal/rules/rules.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"

#include <algorithm>

namespace jitscope::rehearsal {
namespace {

bool isAtMostOne(const Cell& size) { return size.isBounded() && !size.gap && size.number() == 1; }

void refuseLate(Step& step, std::string text, const Cell& size) {
    step.refuse({.code = codes::dynamicSize, .remedy = "keep-full-size", .text = std::move(text), .isLate = true},
                size);
}

/// A reshape cannot tell where an axis of at most one element goes, and takes it to be the first or the last.
void checkShortAxes(Step& step) {
    const Value& input = step.in(0);
    for (int axis = 1; axis < input.rank() - 1; ++axis) {
        if (const Cell size = input.dim(axis); isAtMostOne(size)) {
            step.refuse({codes::dynamicSize, "keep-full-size",
                         concat("gets the shape ", input.shapeText(),
                                ", and XLA does not accept an inner axis of at most one element there."),
                         true},
                        size);
        }
    }
    step.out().hasLostSize = step.node.op != ops::Where && isShortVector(input);
}

bool keepsBounds(const Step& step) {
    const auto isKnown = [](const Value* input) {
        return input->boundedDim() != nullptr ? input->hasKnownBounds
                                              : input->whole.isStatic() && !input->whole.isParameter;
    };
    return step.boundedDim() != nullptr && !step.node.op.name().starts_with("Gather") &&
           std::ranges::all_of(step.inputs, isKnown);
}

/// A reshape takes the dynamic size of a target apart, and XLA then does not compare it.
void checkScatter(Step& step) {
    const Value& target = step.in(0);
    const Value& updates = step.in(2);
    const std::int64_t shared = std::min<std::int64_t>(target.rank() - step.in(1).dim(-1).number(), updates.rank());
    for (std::int64_t axis = -1; axis >= -shared && target.sizedBy && target.sizedBy != updates.sizedBy; --axis) {
        if (target.dim(axis).isBounded() && updates.dim(axis).isBounded()) {
            refuseLate(step,
                       concat("writes ", updates.shapeText(), " into ", target.shapeText(),
                              ", and XLA needs one and the same dynamic size along an axis that is written whole."),
                       updates.dim(axis));
            return;
        }
    }
}

/// The result is first without the reduced axes, and then reshaped.
bool keepsAxesOfShortVector(const Step& step) {
    const Value& input = step.in(0);
    const Cells axes = step.in(1).elements();
    return step.node.attr("keep_dims").isTrue() && input.rank() > 1 && std::ssize(axes) == input.rank() - 1 &&
           std::ranges::any_of(step.outputs.front().dims, isAtMostOne);
}

} // namespace

bool isShortVector(const Value& value) { return value.rank() == 1 && isAtMostOne(value.dim(0)); }

bool setsSizes(const Step& step) {
    return step.node.is(traits::setsSizes) || (step.node.is(traits::setsGivenSizes) && !step.in(1).whole.isStatic());
}

void requireTrackedSize(Step& step, const Value& value) {
    if (const Cell* size = value.boundedDim(); size != nullptr && value.hasLostSize) {
        refuseLate(
            step,
            concat("gets the shape ", value.shapeText(), " from an op in which XLA loses track of the dynamic size."),
            *size);
    }
}

void requireEvaluable(Step& step, const Value& value) {
    if (value.followsUnevenBranches) {
        step.refuse({.code = codes::dynamicSize,
                     .text = "makes XLA evaluate what comes from branches of different shapes, which crashes it or "
                             "corrupts its memory. Pad the results of the branches to one shape."},
                    value.boundedDim() != nullptr ? *value.boundedDim() : Cell());
    }
}

void trackSizes(Step& step) {
    const OpType op = step.node.op;
    const bool stopsEvaluation = step.node.is(traits::opaqueToEvaluation) || step.node.def->isStateful ||
                                 (op == ops::Reshape && step.boundedDim() != nullptr);
    const bool isUneven = !stopsEvaluation && std::ranges::any_of(step.inputs, &Value::followsUnevenBranches);
    const auto sized = std::ranges::find_if(step.inputs, &Value::boundedDim);
    const bool hasBounds = setsSizes(step) ? sized == step.inputs.end() : !stopsEvaluation && keepsBounds(step);
    for (Value& output : step.outputs) {
        output.followsUnevenBranches = isUneven;
        output.hasKnownBounds = hasBounds;
        output.sizedBy = op == ops::Reshape                              ? WrittenId()
                         : setsSizes(step) || sized == step.inputs.end() ? step.id()
                                                                         : (*sized)->sizedBy;
    }
    if (isOneOf(op, {ops::Where, ops::DynamicPartition, ops::NonMaxSuppressionV3})) {
        requireEvaluable(step, step.in(op == ops::Where ? 0 : 1));
    }
    if (sized == step.inputs.end() || !step.hasRanks() || step.outputs.empty()) {
        return;
    }
    for (const Value* input : step.inputs) {
        requireTrackedSize(step, *input);
    }
    if (isOneOf(op, {ops::Unique, ops::Pack}) && isShortVector(step.in(0)) &&
        (op == ops::Unique || step.inputCount() > 1)) {
        refuseLate(step, "gets a vector of at most one element, whose dynamic size XLA loses track of.",
                   step.in(0).dim(0));
    } else if (isOneOf(op, {ops::ExpandDims, ops::Pack, ops::Where})) {
        checkShortAxes(step);
    } else if (op.name().starts_with("TensorScatter")) {
        checkScatter(step);
    } else {
        step.out().hasLostSize =
            op == ops::Cholesky || (step.node.is(traits::reduction) && keepsAxesOfShortVector(step));
    }
}

} // namespace jitscope::rehearsal
