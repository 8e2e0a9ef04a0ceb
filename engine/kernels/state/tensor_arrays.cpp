#include "engine/graph/basics/text.h"
#include "engine/kernels/core/elementwise.h"
#include "engine/kernels/state/families.h"
#include "engine/kernels/state/handles.h"
#include "engine/kernels/state/sequences.h"
#include "engine/kernels/state/variants.h"

#include <map>

/// The mutable sequences of TF1 loops. Only their handles own them, so they are gone when the step ends.
namespace jitscope::kernels {
namespace {

struct TensorArray : Payload {
    struct Element {
        Tensor value;
        /// Outlives the value, for the zeros of a gradient.
        Shape shape;
        bool isWritten = false;
        bool isRead = false;
    };

    DataType type = DataType::Invalid;
    Shape elementShape;
    bool grows = false;
    bool clearsAfterRead = false;
    bool hasIdenticalShapes = false;
    /// The array of a gradient adds up what is written to one place.
    bool accumulates = false;
    std::vector<Element> elements;
    std::map<std::string, std::shared_ptr<TensorArray>> gradients;

    [[nodiscard]] std::string describe() const override {
        return concat("an array of ", counted(elements.size(), typeName(type) + " tensor"));
    }

    void resize(std::int64_t size) {
        requireRoom(size, sizeof(Element), "a tensor array");
        elements.resize(static_cast<std::size_t>(size));
    }

    void write(std::int64_t index, Tensor value) {
        if (grows && index >= std::ssize(elements)) {
            resize(checkedSum(index, 1));
        }
        Element& element = elements[positionIn(index, elements.size())];
        requireElement(value, type, elementShape);
        require(!element.isRead, "the element ", index, " cannot be written after it was read");
        require(!element.isWritten || accumulates, "the element ", index, " was written already");
        if (element.isWritten) {
            requireDims(value, element.value.dims(), "the value to add");
            value = element.value + std::move(value);
        }
        element = {.value = value, .shape = value.dims().toShape(), .isWritten = true};
        if (hasIdenticalShapes) {
            elementShape = element.shape;
        }
    }

    Tensor read(std::int64_t index) {
        Element& element = elements[positionIn(index, elements.size())];
        require(!element.isRead || !clearsAfterRead, "the element ", index,
                " was cleared when it was first read (see clear_after_read)");
        element.isRead = true;
        if (!element.isWritten) {
            return zeroElement(type, element.shape.hasRank ? element.shape : elementShape);
        }
        return clearsAfterRead ? std::exchange(element.value, {}) : element.value;
    }
};

TensorArray& arrayOf(const Context& context) {
    auto& array = payloadAs<TensorArray>(context.input(0), "a tensor array");
    const AttrValue& type = context.attr("dtype");
    require(!type || type.asType() == array.type, "the array holds ", array.type, ", not ", type.asType());
    return array;
}

/// The flow is a number without meaning that orders the ops on one array.
void giveFlow(const Context& context) { context.setOutput(context.outputCount() - 1, Tensor::scalar(0.0F)); }

void giveArray(const Context& context, PayloadPtr array) {
    context.setOutput(0, Tensor::ofPayload(DataType::Resource, std::move(array)));
    giveFlow(context);
}

void create(Context& context) {
    auto array = std::make_shared<TensorArray>();
    array->type = context.attr("dtype").asType();
    array->elementShape = context.attr("element_shape").asShape();
    array->grows = context.attr("dynamic_size").isTrue();
    array->clearsAfterRead = context.attr("clear_after_read").isTrue();
    array->hasIdenticalShapes = context.attr("identical_element_shapes").isTrue();
    array->resize(context.input(0).toInteger());
    giveArray(context, array);
}

void gradientArray(Context& context) {
    TensorArray& forward = arrayOf(context);
    forward.grows = false;
    std::shared_ptr<TensorArray>& gradient = forward.gradients[context.attr("source").asString()];
    if (!gradient) {
        gradient = std::make_shared<TensorArray>();
        gradient->type = forward.type;
        // The gradient of a loop that was vectorised has more axes in front.
        const auto extended = [front = context.inputCount() > 2 ? context.input(2, 1).toIntegers()
                                                                : std::vector<std::int64_t>()](Shape shape) {
            shape.dims.insert(shape.dims.begin(), front.begin(), shape.hasRank ? front.end() : front.begin());
            return shape;
        };
        gradient->elementShape = extended(forward.elementShape);
        gradient->clearsAfterRead = gradient->accumulates = true;
        for (const TensorArray::Element& element : forward.elements) {
            gradient->elements.push_back({.shape = extended(element.shape)});
        }
    }
    giveArray(context, gradient);
}

void gatherElements(Context& context) {
    TensorArray& array = arrayOf(context);
    array.elementShape = mergedShape(array.elementShape, context.attr("element_shape").asShape());
    std::vector<Tensor> chosen;
    for (const std::int64_t index : context.input(1, 1).toIntegers()) {
        chosen.push_back(array.read(index));
    }
    context.setOutput(0, stackElements(std::move(chosen), array.type, array.elementShape));
}

void scatterElements(Context& context) {
    TensorArray& array = arrayOf(context);
    const Tensor& rows = context.input(2);
    requireMinimumRank(rows, 1, "the value");
    requireDims(context.input(1), {rows.dim(0)}, "the indices");
    std::int64_t row = 0;
    for (const std::int64_t index : context.input(1).toIntegers()) {
        array.write(index, rows.row(row++));
    }
    giveFlow(context);
}

void concatenateAll(Context& context) {
    TensorArray& array = arrayOf(context);
    std::vector<Tensor> all;
    for (std::int64_t i = 0; i < std::ssize(array.elements); ++i) {
        all.push_back(array.read(i));
    }
    auto [joined, lengths] = concatenateElements(all, array.type, context.attr("element_shape_except0").asShape());
    context.setOutput(0, std::move(joined));
    context.setOutput(1, std::move(lengths));
}

void splitTensor(Context& context) {
    TensorArray& array = arrayOf(context);
    const std::vector<Tensor> parts = splitElements(context.input(1), context.input(2));
    require(array.grows || parts.size() == array.elements.size(), "there are ", parts.size(),
            " lengths for an array of ", array.elements.size());
    for (std::size_t i = 0; i < parts.size(); ++i) {
        array.write(std::int64_t(i), parts[i]);
    }
    giveFlow(context);
}

struct Stack : Payload {
    std::int64_t maxSize = -1;
    std::vector<Tensor> items;

    [[nodiscard]] std::string describe() const override {
        return concat("a stack of ", counted(items.size(), "tensor"));
    }
};

Stack& stackOf(const Context& context) { return payloadAs<Stack>(context.input(0), "a stack"); }

void createStack(Context& context) {
    auto stack = std::make_shared<Stack>();
    stack->maxSize = context.input(0).toInteger();
    context.setOutput(0, Tensor::ofPayload(DataType::Resource, stack));
}

void push(Context& context) {
    Stack& stack = stackOf(context);
    const Tensor& item = context.input(1);
    require(stack.maxSize < 0 || std::ssize(stack.items) < stack.maxSize, "the stack is full at ", stack.maxSize);
    require(item.type() != DataType::Resource || dynamic_cast<const Stack*>(item.payload().get()) == nullptr,
            "a stack cannot hold stacks");
    requireRoom(std::ssize(stack.items) + 1, sizeof(Tensor), "a stack");
    stack.items.push_back(item);
    context.setOutput(0, item);
}

void pop(Context& context) {
    Stack& stack = stackOf(context);
    require(!stack.items.empty(), "the stack is empty");
    context.setOutput(0, std::move(stack.items.back()));
    stack.items.pop_back();
}

} // namespace

void registerTensorArrays(Registry& registry) {
    registry.beginFamily("Tensor arrays and stacks");
    const TypeSet elements = types::plain | types::string;
    registry.add("TensorArrayV3", elements, create, "dtype");
    registry.add("TensorArrayGradV3", elements, gradientArray);
    registry.add("TensorArrayGradWithShape", elements, gradientArray);
    registry.add("TensorArrayWriteV3", elements, [](Context& context) {
        arrayOf(context).write(context.input(1).toInteger(), context.take(2));
        giveFlow(context);
    });
    registry.add(
        "TensorArrayReadV3", elements,
        [](Context& context) { context.setOutput(0, arrayOf(context).read(context.input(1).toInteger())); }, "dtype");
    registry.add("TensorArrayGatherV3", elements, gatherElements, "dtype");
    registry.add("TensorArrayScatterV3", elements, scatterElements);
    registry.add("TensorArrayConcatV3", elements, concatenateAll, "dtype");
    registry.add("TensorArraySplitV3", elements, splitTensor);
    registry.add("TensorArraySizeV3", elements, [](Context& context) {
        context.setOutput(0, Tensor::scalar(static_cast<std::int32_t>(arrayOf(context).elements.size())));
    });
    registry.add("TensorArrayCloseV3", elements, [](Context& context) { arrayOf(context).elements.clear(); });
    registry.add("StackV2", types::all, createStack, "elem_type");
    registry.add("StackPushV2", types::all, push);
    registry.add("StackPopV2", types::all, pop, "elem_type");
    registry.add("StackCloseV2", types::all, [](Context& context) { stackOf(context).items.clear(); });
}

} // namespace jitscope::kernels
