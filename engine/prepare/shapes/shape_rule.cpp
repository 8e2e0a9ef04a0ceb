#include "engine/prepare/shapes/shape_rule.h"

#include <algorithm>
#include <numeric>

namespace jitscope::shapes {

const TensorInfo& Site::in(int index) const {
    static const TensorInfo nothing;
    return index >= 0 && index < inputCount() ? *inputs[static_cast<std::size_t>(index)] : nothing;
}

TensorInfo& Site::out(int index) { return index < outputCount() ? outputs[static_cast<std::size_t>(index)] : spare; }

Element Site::scalar(int index) const {
    const auto& elements = in(index).elements;
    return elements && elements->size() == 1 ? elements->front() : std::nullopt;
}

std::optional<Dims> Site::values(int index) const {
    const auto elements = elementsOf(in(index));
    if (!elements || !std::ranges::all_of(*elements, &Element::has_value)) {
        return std::nullopt;
    }
    Dims known;
    for (const Element& element : *elements) {
        known.push_back(*element);
    }
    return known;
}

Shape Site::asShape(int index) const {
    const auto elements = elementsOf(in(index));
    if (!elements || shape(index).rank() != 1) {
        return {};
    }
    Dims dims;
    for (const Element& element : *elements) {
        dims.push_back(std::max(element.value_or(unknown), unknown));
    }
    return Shape::of(std::move(dims));
}

void allScalars(Site& site) {
    for (TensorInfo& output : site.outputs) {
        output.shape = Shape::scalar();
    }
}

Dim plus(Dim dim, std::int64_t amount) {
    Dim result = 0;
    return dim < 0 || __builtin_add_overflow(dim, amount, &result) || result < 0 ? unknown : result;
}

Dim sum(Dim a, Dim b) { return b < 0 ? unknown : plus(a, b); }

Dim times(Dim a, Dim b) {
    Dim result = 0;
    return a == 0 || b == 0 ? 0 : a < 0 || b < 0 || __builtin_mul_overflow(a, b, &result) ? unknown : result;
}

Dim over(Dim dim, Dim divisor) { return dim < 0 || divisor <= 0 ? unknown : dim / divisor; }

Dim productOf(std::span<const Dim> dims) { return std::accumulate(dims.begin(), dims.end(), Dim{1}, times); }

Shape unknownOfRank(Dim rank) {
    return rank < 0 || rank > maxRank ? Shape() : Shape::of(Dims(static_cast<std::size_t>(rank), unknown));
}

Shape withRank(const Shape& shape, int rank) { return shape.rank() == rank ? shape : unknownOfRank(rank); }

std::optional<std::size_t> axisIn(Element axis, int rank) {
    if (!axis || rank <= 0 || *axis < -rank || *axis >= rank) {
        return std::nullopt;
    }
    return *axis < 0 ? *axis + rank : *axis;
}

Dim dimAt(const Shape& shape, std::int64_t index) {
    const auto axis = axisIn(index, shape.rank());
    return axis ? shape.dims[*axis] : unknown;
}

Shape part(const Shape& shape, std::int64_t first, std::optional<std::int64_t> end) {
    const int rank = shape.rank();
    const std::int64_t from = first < 0 ? first + rank : first;
    const std::int64_t to = !end ? rank : *end < 0 ? *end + rank : *end;
    if (rank < 0 || from < 0 || from > to || to > rank) {
        return {};
    }
    return Shape::of({shape.dims.begin() + from, shape.dims.begin() + to});
}

Shape joined(const Shape& front, const Shape& back) {
    if (!front.hasRank || !back.hasRank) {
        return {};
    }
    Shape result = front;
    result.dims.insert(result.dims.end(), back.dims.begin(), back.dims.end());
    return result;
}

Shape refined(const Shape& preferred, const Shape& other) {
    if (preferred.rank() != other.rank()) {
        return preferred.hasRank ? preferred : other;
    }
    Shape result = preferred;
    std::ranges::transform(preferred.dims, other.dims, result.dims.begin(), [](Dim a, Dim b) { return a < 0 ? b : a; });
    return result;
}

Shape common(const Shape& a, const Shape& b) {
    if (a.rank() != b.rank()) {
        return {};
    }
    Shape result = a;
    std::ranges::transform(a.dims, b.dims, result.dims.begin(), [](Dim x, Dim y) { return x == y ? x : unknown; });
    return result;
}

std::optional<Elements> elementsOf(const TensorInfo& tensor) {
    if (tensor.elements) {
        return tensor.elements;
    }
    const auto count = tensor.shape.elementCount();
    if (!count || *count > maxElements || (!isInteger(tensor.type) && tensor.type != DataType::Bool)) {
        return std::nullopt;
    }
    return Elements(static_cast<std::size_t>(*count));
}

void setDims(TensorInfo& output, const Shape& shape) {
    output.shape = Shape::of({shape.rank()});
    output.elements.emplace();
    for (const Dim dim : shape.dims) {
        output.elements->push_back(dim < 0 ? Element() : dim);
    }
}

} // namespace jitscope::shapes
