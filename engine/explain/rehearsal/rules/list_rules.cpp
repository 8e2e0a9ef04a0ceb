// XLA keeps a tensor list in one buffer. Its length is fixed when it is made, and its element shape by then or by the
// first write.

#include "engine/explain/findings/finding.h"
#include "engine/explain/rehearsal/elements.h"
#include "engine/explain/rehearsal/rules/rules.h"
#include "engine/graph/basics/text.h"

#include <algorithm>

namespace jitscope::rehearsal {
namespace {

Value listOf(const Cell& length, std::optional<Value> element) {
    Value list{.type = DataType::Variant, .whole = {.source = Source::TensorList}};
    list.setDims({length});
    if (element) {
        // Bounds the recursion over lists of lists.
        constexpr int maxNesting = 16;
        int nesting = 0;
        for (const Value* inner = &*element; inner->content; inner = inner->content.get()) {
            ++nesting;
        }
        element = nesting < maxNesting ? std::move(element) : valueOfShape({}, {}, {Gap::Kind::EarlierFault});
        element->setWhole({});
        element->hasLostSize = element->hasKnownBounds = element->followsUnevenBranches = false;
        list.content = std::make_shared<const Value>(std::move(*element));
    }
    return list;
}

Value tensorOf(Cells dims) {
    Value value;
    value.setDims(std::move(dims));
    return value;
}

Value lostValue() { return valueOfShape({}, {}, {Gap::Kind::EarlierFault}); }

void makeList(Step& step) {
    Cell length = step.in(1).scalar();
    if (length.isStatic() && !length.gap && length.high < 0) {
        step.refuse({codes::unboundedList, "maximum-iterations",
                     "has no maximum size, and XLA allocates a list once. The gradient of a loop without "
                     "maximum_iterations keeps its values in such a list."});
        length = Cell::standIn({Gap::Kind::EarlierFault}, Value::standInValue);
    }
    const Value& shape = step.in(0);
    const Cells dims = shape.elements();
    const bool isGiven = shape.rank() == 1 && step.node.attr("element_dtype").asType() != DataType::Variant &&
                         !shape.whole.isUnknown() && requireConstant(step, 0, false) &&
                         std::ranges::none_of(dims, [](const Cell& size) { return size.high < 0; });
    step.out() = listOf(length, isGiven ? std::optional(tensorOf(dims)) : std::nullopt);
}

/// What a read gives.
Value elementOf(Step& step) {
    const Value& list = step.in(0);
    if (!list.content && list.hasRank) {
        step.refuse({codes::listElementShape, "element-shape",
                     "reads a tensor list whose element shape is not known: it was made without a whole one, and "
                     "nothing was written to it on the way here."});
    }
    return list.content ? *list.content : lostValue();
}

void giveOut(Step& step, int port, Value value) {
    value.type = step.out(port).type;
    value.isFreshlySized = false;
    const bool isEmpty = value.hasRank && productOf(value.dims).number() == 0;
    value.setWhole({.source = isEmpty ? Source::Compiler : Source::TensorList});
    value.sizedBy = step.id();
    step.out(port) = std::move(value);
}

/// For a list whose elements XLA knows. Without `places`, the result has them all.
void followRead(Step& step, const Value* places) {
    const Value& list = step.in(0);
    Value& result = step.out();
    if (!list.whole.isStatic() || (places != nullptr && !places->whole.isStatic()) || !list.content) {
        return;
    }
    const Cell basis = places != nullptr ? list.whole.restingOn(places->whole) : list.whole;
    result.setWhole(basis.restingOn(step.uncomputed()));
    const std::int64_t each = productOf(list.content->dims).number();
    const std::int64_t rows = list.dim(0).number();
    if (list.cells.empty() || rows * each != std::ssize(list.cells) ||
        productOf(result.dims).number() > Value::maxCells) {
        return;
    }
    Cells cells = places != nullptr ? Cells() : list.cells;
    for (const Cell& place : places != nullptr ? places->elements() : Cells()) {
        const auto first = list.cells.begin() + std::clamp<std::int64_t>(place.number(), 0, rows - 1) * each;
        cells.insert(cells.end(), first, first + each);
    }
    if (std::ssize(cells) == productOf(result.dims).number()) {
        std::ranges::transform(cells, cells.begin(), [&](const Cell& cell) { return cell.restingOn(basis); });
        result.setCells(std::move(cells));
    }
}

Value readOne(Step& step) {
    const Cell length = step.in(0).dim(0);
    if (!length.gap && length.number() == 0 && step.in(0).content) {
        step.refuse(
            {codes::unboundedList, "sized-array", "reads from a list of the size 0, which cannot grow under XLA."});
    }
    return elementOf(step);
}

Value withRows(const Cell& rows, Value element) {
    if (element.hasRank) {
        element.dims.insert(element.dims.begin(), rows);
    } else {
        element.dims.front() = element.dims.front().restingOn(rows);
    }
    return element;
}

void write(Step& step, const Value& element) {
    const Value& list = step.in(0);
    if (element.type == DataType::Variant && !element.content && element.hasRank) {
        step.refuse(
            {codes::listElementShape, "element-shape", "stores a tensor list whose element shape is not known."});
    }
    requireTrackedSize(step, element);
    if (isShortVector(element)) {
        step.refuse({.code = codes::dynamicSize,
                     .remedy = "keep-full-size",
                     .text = "stores a vector of at most one element, whose dynamic size XLA loses track of.",
                     .isLate = true},
                    element.dim(0));
    }
    if (list.content) {
        requireSameElements(step, *list.content, element);
        step.out() = list;
        step.out().setWhole({.source = Source::TensorList});
    } else {
        step.out() = list.hasRank ? listOf(list.dim(0), element) : list;
    }
}

void setItem(Step& step) {
    write(step, step.in(2));
    if (step.node.attr("resize_if_index_out_of_bounds").isTrue()) {
        step.record.faults.push_back({.kind = Fault::Kind::Loss,
                                      .node = step.id(),
                                      .objection = {codes::unboundedList, "sized-array",
                                                    "writes to a list with dynamic_size=True, which cannot grow under "
                                                    "XLA. Elements past its first size are lost without an error."}});
    }
}

/// XLA can read the elements of a list that is made of a tensor, until something is written to it.
void keepElements(Step& step) {
    if (const Value& tensor = step.in(0); tensor.whole.isStatic() && tensor.boundedDim() == nullptr) {
        step.out().whole = tensor.whole.restingOn({.source = Source::Compiler});
        step.out().cells = tensor.cells;
    }
}

void fromTensor(Step& step) {
    const Value& tensor = step.in(0);
    step.out() =
        listOf(tensor.dim(0), tensor.rank() > 0 ? tensorOf({tensor.dims.begin() + 1, tensor.dims.end()}) : tensor);
    keepElements(step);
}

void split(Step& step) {
    const Cells lengths = step.in(2).elements();
    Value element = step.in(0);
    if (lengths.empty() || element.rank() < 1 || !step.in(2).whole.isStatic()) {
        step.out() = listOf(lostValue().dim(0), lostValue());
        return;
    }
    const Cell& first = lengths.front();
    if (requireEqualParts(step, step.in(2))) {
        step.require(element.dim(0).number() % std::max<std::int64_t>(first.number(), 1) == 0, element.dim(0), [&] {
            return step.misfit(
                concat("splits ", element.shapeText(), " into parts of the length ", first.toString(), '.'));
        });
    }
    const Cell rows = element.dim(0).restingOn(first).with(element.dim(0).high / std::max(first.high, 1.0));
    element.dims.front() = first;
    step.out() = listOf(rows, tensorOf(element.dims));
    keepElements(step);
}

void concatenate(Step& step) {
    Value element = elementOf(step);
    if (element.rank() == 0) {
        step.refuse({codes::kernelRefuses, {}, "joins a tensor list of scalars, which XLA does not implement.", true});
    } else {
        const Cell rows = productOf(std::array{step.in(0).dim(0), element.dim(0)});
        element.dims.front() = rows.number() == 0 ? rows.atBound() : rows;
    }
    giveOut(step, 0, std::move(element));
    giveOut(step, 1, tensorOf({step.in(0).dim(0).atBound()}));
}

void elementShape(Step& step) {
    const Value element = elementOf(step);
    Cells cells;
    for (const Cell& size : element.dims) {
        cells.push_back(size.atBound().restingOn({.source = Source::Compiler}));
    }
    step.out().setDims({element.hasRank ? Cell::exactly(element.rank()) : cells.front().with(Value::standInValue)});
    element.hasRank ? step.out().setCells(std::move(cells)) : step.out().setWhole(cells.front());
}

/// ZerosLike and AddN also take lists.
void combine(Step& step) {
    const Value& first = step.in(0);
    if (first.type == DataType::Variant) {
        const Value element = elementOf(step);
        for (const Value* other : step.inputs) {
            requireSameElements(step, element, other->content ? *other->content : lostValue());
        }
        step.out() = first;
        step.out().setWhole({.source = Source::TensorList});
        return;
    }
    step.out().hasRank = first.hasRank;
    step.out().dims = first.dims;
    for (int i = 1; i < step.inputCount() && step.hasRanks(); ++i) {
        step.out().setDims(matched(step, step.out().dims, step.in(i).dims, "terms"));
    }
    followElements(step, std::ranges::all_of(step.inputs,
                                             [](const Value* each) { return each->whole.source == Source::Constant; }));
}

} // namespace

void requireSameElements(Step& step, const Value& held, const Value& given) {
    if (!held.hasRank || !given.hasRank) {
        return;
    }
    const bool fits = step.requireEqual(held.dims, given.dims, [&] {
        return Objection{codes::listElementShape, "pad-elements",
                         concat("puts the shape ", given.shapeText(), " into a tensor list of ", held.shapeText(),
                                ". XLA needs one shape, or one upper bound, for all elements.")};
    });
    if (fits && held.content && given.content) {
        requireSameElements(step, *held.content, *given.content);
    }
}

bool requireEqualParts(Step& step, const Value& lengths) {
    const Cells cells = lengths.elements();
    const Objection objection{
        codes::listElementShape, "pad-elements",
        concat("splits a tensor into parts of the lengths ", toString(cells), ". XLA needs them equal."), true};
    const bool areEqual =
        std::ranges::all_of(cells, [&](const Cell& each) { return each.high == cells.front().high && each.high > 0; });
    if (lengths.whole.gap) {
        step.doubt(objection, lengths.whole.gap);
    } else if (!areEqual) {
        step.refuse(objection);
    }
    return areEqual && !lengths.whole.gap;
}

void addListRules(RuleTable& table) {
    table.add("TensorListReserve EmptyTensorList", makeList);
    table.add("TensorListFromTensor", fromTensor);
    table.add("TensorListSplit", split);
    table.add("TensorListSetItem", setItem);
    table.add("TensorListPushBack", [](Step& step) { write(step, step.in(1)); });
    table.add("TensorListGetItem", [](Step& step) {
        giveOut(step, 0, readOne(step));
        followRead(step, &step.in(1));
    });
    table.add("TensorListPopBack", [](Step& step) {
        giveOut(step, 1, readOne(step));
        step.out(0) = step.in(0);
    });
    table.add("TensorListStack", [](Step& step) {
        giveOut(step, 0, withRows(step.in(0).dim(0), elementOf(step)));
        followRead(step, nullptr);
    });
    table.add("TensorListGather", [](Step& step) {
        const Cell length = step.in(0).dim(0);
        const bool isEmpty = !length.gap && length.number() == 0;
        giveOut(step, 0, isEmpty ? elementOf(step) : withRows(step.in(1).dim(0), elementOf(step)));
        followRead(step, &step.in(1));
    });
    table.add("TensorListConcatV2", concatenate);
    table.add("TensorListElementShape", elementShape);
    table.add("TensorListLength", [](Step& step) {
        step.out().setDims({});
        step.out().setCells({step.in(0).dim(0).restingOn({.source = Source::Compiler})});
    });
    table.add("ZerosLike AddN", combine);
}

} // namespace jitscope::rehearsal
