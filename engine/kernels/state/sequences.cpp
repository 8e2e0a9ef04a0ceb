#include "engine/kernels/state/sequences.h"

#include "engine/kernels/core/checks.h"
#include "engine/kernels/core/movement.h"

#include <algorithm>

namespace jitscope::kernels {

std::size_t positionIn(std::int64_t index, std::size_t size) {
    require(index >= 0 && static_cast<std::size_t>(index) < size, "the index ", index, " is not in [0, ", size, ")");
    return static_cast<std::size_t>(index);
}

void requireElement(const Tensor& element, DataType type, const Shape& shape) {
    if (element.type() != type || !element.dims().fits(shape)) {
        fail("the elements are ", type, " ", shape.toString(), ", and this one is ", element.describe());
    }
}

Tensor zeroElement(DataType type, const Shape& shape) {
    if (!shape.isFullyKnown()) {
        fail("an element was never set, and its shape ", shape.toString(), " is not fully known");
    }
    return Tensor::zeros(type, Dims(shape.dims));
}

Tensor stackElements(std::vector<Tensor> elements, DataType type, const Shape& shape) {
    const auto isSet = [](const Tensor& element) { return bool(element); };
    if (elements.empty()) {
        require(shape.isFullyKnown(), "there are no elements to stack, and their shape is not fully known");
        return {type, Dims{0} + Dims(shape.dims)};
    }
    if (!std::ranges::all_of(elements, isSet)) {
        const auto set = std::ranges::find_if(elements, isSet);
        const Tensor zeros = zeroElement(type, set == elements.end() ? shape : set->dims().toShape());
        std::ranges::replace_if(elements, std::not_fn(isSet), zeros);
    }
    requireElement(elements[0], type, shape);
    return stack(elements, 0);
}

std::pair<Tensor, Tensor> concatenateElements(std::span<const Tensor> elements, DataType type, const Shape& rowShape) {
    std::vector<std::int64_t> lengths;
    for (const Tensor& element : elements) {
        requireMinimumRank(element, 1, "an element to concatenate");
        lengths.push_back(element.dim(0));
    }
    return {elements.empty() ? stackElements({}, type, rowShape) : concatenate(elements, 0),
            Tensor::ofIntegers(DataType::Int64, {std::ssize(lengths)}, lengths)};
}

std::vector<Tensor> splitElements(const Tensor& joined, const Tensor& lengths) {
    requireMinimumRank(joined, 1, "the tensor to split");
    std::vector<Tensor> elements;
    std::int64_t start = 0;
    for (const std::int64_t length : lengths.toIntegers()) {
        require(length >= 0 && length <= joined.dim(0) - start, "the lengths do not fit into ", joined.dim(0), " rows");
        elements.push_back(joined.rows(start, length));
        start += length;
    }
    require(start == joined.dim(0), "the lengths add up to ", start, ", not to ", joined.dim(0));
    return elements;
}

} // namespace jitscope::kernels
