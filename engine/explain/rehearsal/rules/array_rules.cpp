// TensorFlow 1's TensorArrays and stacks. XLA keeps each in one buffer, as it does a tensor list.

#include "engine/explain/findings/finding.h"
#include "engine/explain/rehearsal/rules/rules.h"
#include "engine/explain/rehearsal/static_rules.h"
#include "engine/graph/basics/text.h"

#include <algorithm>
#include <array>

namespace jitscope::rehearsal {
namespace {

/// Handles and flows.
void giveTokens(Step& step, WrittenId array) {
    inferSizes(step);
    for (Value& output : step.outputs) {
        output.setWhole({.source = Source::Effect});
        output.variable = output.type == DataType::Resource ? array : WrittenId();
    }
}

void make(Step& step) {
    const Cell length = step.in(0).scalar();
    if (step.node.attr("dynamic_size").isTrue()) {
        step.refuse(
            {codes::unboundedList, "sized-array", "has dynamic_size=True, and XLA allocates an array once.", true});
    } else if (length.isStatic() && !length.gap && length.high < 0) {
        step.refuse({codes::unboundedList, "maximum-iterations",
                     "has no maximum size, and XLA allocates a stack once. The gradient of a loop without "
                     "maximum_iterations keeps its values in such a stack."});
    }
    Value& array = step.record.arrays[step.id()] = {};
    array.setDims({length.atBound()});
    if (const Shape& shape = step.node.attr("element_shape").asShape(); shape.isFullyKnown()) {
        array.content = std::make_shared<const Value>(valueOfShape({}, shape, {}));
    }
    giveTokens(step, step.id());
}

/// One that is made outside the code has no length or element that we know.
Value& arrayOf(Step& step) {
    const auto [place, isNew] = step.record.arrays.try_emplace(step.in(0).variable);
    if (isNew || !step.in(0).variable) {
        place->second = valueOfShape({}, Shape::of({Shape::unknownDim}), step.uncomputed().gap);
        step.doubt({codes::kernelRefuses, {}, "uses an array that XLA cannot reach."}, step.uncomputed().gap);
    }
    return place->second;
}

void store(Step& step, Value element) {
    Value& array = arrayOf(step);
    if (array.content) {
        requireSameElements(step, *array.content, element);
    } else if (element.hasRank) {
        array.content = std::make_shared<const Value>(std::move(element));
    }
    giveTokens(step, {});
}

void scatter(Step& step) {
    Value row = step.in(2);
    if (row.rank() > 0) {
        row.dims.erase(row.dims.begin());
    }
    store(step, std::move(row));
}

void split(Step& step) {
    Value part = step.in(1);
    const Cells lengths = step.in(2).elements();
    if (requireEqualParts(step, step.in(2)) && part.rank() > 0 && !lengths.empty()) {
        part.dims.front() = lengths.front();
        store(step, std::move(part));
    } else {
        giveTokens(step, {});
    }
}

/// A read may come before the loop that writes, in the order of a graph with Switch and Merge.
void load(Step& step) {
    const Value& array = arrayOf(step);
    giveTokens(step, {});
    step.out().setWhole({.source = Source::TensorList});
    if (!array.content) {
        return;
    }
    Cells dims = array.content->dims;
    if (step.node.op == ops::TensorArrayGatherV3) {
        dims.insert(dims.begin(), step.in(1).dim(0));
    } else if (step.node.op == ops::TensorArrayConcatV3 && dims.empty()) {
        step.refuse({codes::kernelRefuses, {}, "joins an array of scalars, which crashes XLA."});
    } else if (step.node.op == ops::TensorArrayConcatV3) {
        dims.front() = productOf(std::array{array.dim(0), dims.front()});
    }
    step.out().setDims(std::move(dims));
}

} // namespace

void addArrayRules(RuleTable& table) {
    table.add("TensorArrayV3 StackV2", make);
    table.add("TensorArrayGradV3", [](Step& step) { giveTokens(step, step.in(0).variable); });
    table.add("TensorArrayWriteV3", [](Step& step) { store(step, step.in(2)); });
    table.add("StackPushV2", [](Step& step) {
        store(step, step.in(1));
        step.out() = step.in(1);
    });
    table.add("TensorArrayScatterV3", scatter);
    table.add("TensorArraySplitV3", split);
    table.add("TensorArrayReadV3 TensorArrayGatherV3 TensorArrayConcatV3 StackPopV2", load);
    table.add("TensorArraySizeV3", [](Step& step) {
        step.out().setDims({});
        step.out().setCells({arrayOf(step).dim(0).restingOn({.source = Source::Compiler})});
    });
}

} // namespace jitscope::rehearsal
