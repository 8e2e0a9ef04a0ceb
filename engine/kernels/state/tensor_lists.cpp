#include "engine/kernels/state/families.h"
#include "engine/kernels/state/handles.h"
#include "engine/kernels/state/sequences.h"
#include "engine/kernels/state/variants.h"

#include <algorithm>

namespace jitscope::kernels {
namespace {

using ListPtr = std::shared_ptr<TensorList>;

/// A scalar -1 is an unknown rank.
Shape shapeFrom(const Tensor& sizes) {
    if (sizes.rank() == 0) {
        require(sizes.toInteger() == -1, "a scalar element shape must be -1");
        return {};
    }
    Shape shape = Shape::of(sizes.toIntegers());
    require(std::ranges::all_of(shape.dims, [](std::int64_t size) { return size >= Shape::unknownDim; }),
            "an element shape has a size below -1");
    return shape;
}

const TensorList& listOf(const Context& context) {
    const auto& list = payloadAs<TensorList>(context.input(0), "a tensor list");
    const AttrValue& type = context.attr("element_dtype");
    require(!type || type.asType() == list.elementType, "the list holds ", list.elementType, ", not ", type.asType());
    return list;
}

/// The input list if nobody else can see it, else a copy. So a loop that fills a list takes linear time.
ListPtr editableList(const Context& context) {
    const TensorList& list = listOf(context);
    const Tensor& handle = context.input(0);
    const bool isExclusive = handle.isExclusive() && handle.payload().use_count() == 1;
    return isExclusive ? std::static_pointer_cast<TensorList>(handle.payload()) : std::make_shared<TensorList>(list);
}

ListPtr newList(const Context& context, int shapeInput) {
    auto list = std::make_shared<TensorList>();
    list->elementType = context.attr("element_dtype").asType();
    list->elementShape = shapeFrom(context.input(shapeInput));
    return list;
}

void give(const Context& context, PayloadPtr value) {
    context.setOutput(0, Tensor::ofPayload(DataType::Variant, std::move(value)));
}

void resize(TensorList& list, std::int64_t size) {
    requireRoom(size, sizeof(Tensor), "a tensor list");
    list.items.resize(static_cast<std::size_t>(size));
}

void setItem(TensorList& list, std::int64_t index, Tensor item) {
    requireElement(item, list.elementType, list.elementShape);
    list.noteItem(item);
    list.items[positionIn(index, list.items.size())] = std::move(item);
}

void append(TensorList& list, Tensor item) {
    resize(list, std::ssize(list.items) + 1);
    setItem(list, std::ssize(list.items) - 1, std::move(item));
}

Shape elementShapeOf(const TensorList& list, const Tensor& given) {
    return mergedShape(list.elementShape, shapeFrom(given));
}

Tensor itemOrZeros(const TensorList& list, std::int64_t index, const Tensor& givenShape) {
    if (const Tensor& item = list.items[positionIn(index, list.items.size())]) {
        return item;
    }
    Shape shape = elementShapeOf(list, givenShape);
    for (auto item = list.items.begin(); item != list.items.end() && !shape.isFullyKnown(); ++item) {
        shape = *item ? mergedShape(shape, item->dims().toShape()) : shape;
    }
    return zeroElement(list.elementType, shape);
}

void emptyList(Context& context) {
    const ListPtr list = newList(context, 0);
    list->maxSize = context.input(1).toInteger();
    give(context, list);
}

void reserve(Context& context) {
    const ListPtr list = newList(context, 0);
    resize(*list, context.input(1).toInteger());
    give(context, list);
}

void fromTensor(Context& context) {
    const ListPtr list = newList(context, 1);
    const Tensor& rows = context.input(0);
    requireMinimumRank(rows, 1, "the tensor");
    resize(*list, rows.dim(0));
    for (std::int64_t i = 0; i < rows.dim(0); ++i) {
        setItem(*list, i, rows.row(i));
    }
    give(context, list);
}

void pushBack(Context& context) {
    const ListPtr list = editableList(context);
    require(list->maxSize < 0 || std::ssize(list->items) < list->maxSize, "the list is full at ", list->maxSize,
            " elements");
    append(*list, context.take(1));
    give(context, list);
}

void popBack(Context& context) {
    const ListPtr list = editableList(context);
    require(!list->items.empty(), "the list is empty");
    context.setOutput(1, itemOrZeros(*list, std::ssize(list->items) - 1, context.input(1)));
    list->items.pop_back();
    give(context, list);
}

void setOne(Context& context) {
    const ListPtr list = editableList(context);
    const std::int64_t index = context.input(1).toInteger();
    if (index >= std::ssize(list->items) && context.attr("resize_if_index_out_of_bounds").isTrue()) {
        resize(*list, checkedSum(index, 1));
    }
    setItem(*list, index, context.take(2));
    give(context, list);
}

void stackAll(Context& context) {
    const TensorList& list = listOf(context);
    const std::int64_t expected = context.attr("num_elements").asInt();
    require(expected < 0 || expected == std::ssize(list.items), "expected a list of ", expected, " elements, not ",
            list.items.size());
    context.setOutput(0, stackElements(list.items, list.elementType, elementShapeOf(list, context.input(1))));
}

void gatherSome(Context& context) {
    const TensorList& list = listOf(context);
    std::vector<Tensor> chosen;
    for (const std::int64_t index : context.input(1).toIntegers()) {
        chosen.push_back(list.items[positionIn(index, list.items.size())]);
    }
    context.setOutput(0, stackElements(std::move(chosen), list.elementType, elementShapeOf(list, context.input(2))));
}

/// The list grows to hold the largest index.
void scatterInto(const Context& context, const ListPtr& list, const Tensor& rows, const Tensor& indices) {
    requireMinimumRank(rows, 1, "the tensor");
    requireDims(indices, {rows.dim(0)}, "the indices");
    std::int64_t row = 0;
    for (const std::int64_t index : indices.toIntegers()) {
        resize(*list, std::max(std::ssize(list->items), checkedSum(index, 1)));
        setItem(*list, index, rows.row(row++));
    }
    give(context, list);
}

void scatterNew(Context& context) {
    const ListPtr list = newList(context, 2);
    if (const std::int64_t size = context.inputCount() > 3 ? context.input(3).toInteger() : -1; size != -1) {
        resize(*list, size);
        for (const std::int64_t index : context.input(1).toIntegers()) {
            positionIn(index, list->items.size());
        }
    }
    scatterInto(context, list, context.input(0), context.input(1));
}

void splitTensor(Context& context) {
    const ListPtr list = newList(context, 1);
    for (Tensor& item : splitElements(context.input(0), context.input(2))) {
        append(*list, std::move(item));
    }
    give(context, list);
}

void concatenateAll(Context& context) {
    const TensorList& list = listOf(context);
    const bool isV2 = context.inputCount() > 1;
    const Shape given = isV2 ? shapeFrom(context.input(1)) : context.attr("element_shape").asShape();
    const std::vector<std::int64_t> lengths = isV2 ? context.input(2).toIntegers() : std::vector<std::int64_t>();
    const auto withoutFirst = [](Shape shape) {
        shape.dims.erase(shape.dims.begin(), shape.dims.begin() + (shape.dims.empty() ? 0 : 1));
        return shape;
    };
    Shape rowShape = mergedShape(withoutFirst(list.elementShape), withoutFirst(given));
    for (const Tensor& item : list.items) {
        rowShape = item ? mergedShape(rowShape, withoutFirst(item.dims().toShape())) : rowShape;
    }
    std::vector<Tensor> items = list.items;
    for (std::size_t i = 0; i < items.size(); ++i) {
        if (!items[i]) {
            const Shape known = mergedShape(list.elementShape, given);
            const std::int64_t length = known.rank() > 0 ? known.dims[0] : Shape::unknownDim;
            Shape shape = rowShape;
            shape.dims.insert(shape.dims.begin(), length < 0 && i < lengths.size() ? lengths[i] : length);
            items[i] = zeroElement(list.elementType, shape);
        }
    }
    auto [joined, joinedLengths] = concatenateElements(items, list.elementType, rowShape);
    context.setOutput(0, std::move(joined));
    context.setOutput(1, std::move(joinedLengths));
}

void elementShape(Context& context) {
    const Shape& shape = listOf(context).elementShape;
    const DataType type = context.attr("shape_type").asType();
    context.setOutput(0, shape.hasRank ? Tensor::ofIntegers(type, {shape.rank()}, shape.dims)
                                       : Tensor::ofIntegers(type, {}, Dims{-1}));
}

void makeOptional(Context& context) {
    auto optional = std::make_shared<Optional>();
    optional->hasValue = context.node.op == ops::OptionalFromValue;
    for (int i = 0; i < context.inputCount(); ++i) {
        optional->noteItem(optional->items.emplace_back(context.take(i)));
    }
    give(context, optional);
}

void optionalValue(Context& context) {
    const auto& optional = payloadAs<Optional>(context.input(0), "an optional");
    require(optional.hasValue && std::ssize(optional.items) == context.outputCount(), "expected ",
            context.outputCount(), " tensors, but the input is ", optional.describe());
    std::ranges::copy(optional.items, context.outputs.begin());
}

/// Stands in one branch for a value that only the other computes, and is never read.
void fakeParameter(Context& context) {
    const Shape& shape = context.attr("shape").asShape();
    context.setOutput(0,
                      Tensor::zeros(context.attr("dtype").asType(), shape.isFullyKnown() ? Dims(shape.dims) : Dims{0}));
}

} // namespace

void registerTensorLists(Registry& registry) {
    registry.beginFamily("Tensor lists and optionals");
    const auto add = [&](std::string_view op, KernelFunction function) {
        registry.add(op, types::all - TypeSet{DataType::Resource}, function, "element_dtype");
    };
    add("EmptyTensorList", emptyList);
    add("TensorListReserve", reserve);
    add("TensorListFromTensor", fromTensor);
    add("TensorListPushBack", pushBack);
    add("TensorListPopBack", popBack);
    add("TensorListSetItem", setOne);
    add("TensorListGetItem", [](Context& context) {
        context.setOutput(0, itemOrZeros(listOf(context), context.input(1).toInteger(), context.input(2)));
    });
    add("TensorListStack", stackAll);
    add("TensorListGather", gatherSome);
    add("TensorListScatter", scatterNew);
    add("TensorListScatterV2", scatterNew);
    add("TensorListScatterIntoExistingList",
        [](Context& context) { scatterInto(context, editableList(context), context.input(1), context.input(2)); });
    add("TensorListSplit", splitTensor);
    add("TensorListConcat", concatenateAll);
    add("TensorListConcatV2", concatenateAll);
    add("TensorListElementShape", elementShape);
    add("TensorListLength", [](Context& context) {
        context.setOutput(0, Tensor::scalar(static_cast<std::int32_t>(listOf(context).items.size())));
    });
    add("TensorListResize", [](Context& context) {
        const ListPtr list = editableList(context);
        resize(*list, context.input(1).toInteger());
        give(context, list);
    });

    registry.add("OptionalFromValue", types::all, makeOptional);
    registry.add("OptionalNone", types::all, makeOptional);
    registry.add("OptionalGetValue", types::all, optionalValue);
    registry.add("OptionalHasValue", types::all, [](Context& context) {
        context.setOutput(0, Tensor::scalar(payloadAs<Optional>(context.input(0), "an optional").hasValue));
    });
    registry.add("FakeParam", types::all, fakeParameter, "dtype");
}

} // namespace jitscope::kernels
