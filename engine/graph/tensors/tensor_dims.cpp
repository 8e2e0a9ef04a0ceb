#include "engine/graph/tensors/tensor_dims.h"

#include "engine/graph/basics/error.h"
#include "engine/graph/basics/text.h"

#include <algorithm>

namespace jitscope {
namespace {

/// Leaves room to multiply by an element's size and to add offsets without overflow.
constexpr std::int64_t largestCount = std::int64_t{1} << 56;

[[noreturn]] void throwTooManyAxes() {
    throw Error(Error::Kind::Model, concat("a tensor may have at most ", Dims::maxRank, " axes"));
}

} // namespace

Dims::Dims(std::initializer_list<std::int64_t> sizes) : Dims(std::span(sizes.begin(), sizes.size())) {}

Dims::Dims(std::span<const std::int64_t> sizes) {
    if (sizes.size() > m_sizes.size()) {
        throwTooManyAxes();
    }
    for (const std::int64_t size : sizes) {
        m_sizes[static_cast<std::size_t>(m_rank++)] = size;
    }
}

Dims Dims::filled(int rank, std::int64_t value) {
    Dims dims;
    for (int axis = 0; axis < rank; ++axis) {
        dims.append(value);
    }
    return dims;
}

void Dims::insert(int axis, std::int64_t size) {
    if (m_rank == maxRank) {
        throwTooManyAxes();
    }
    if (axis < 0 || axis > m_rank) {
        throwNoSuchAxis(axis);
    }
    std::copy_backward(m_sizes.begin() + axis, m_sizes.begin() + m_rank, m_sizes.begin() + m_rank + 1);
    m_sizes[static_cast<std::size_t>(axis)] = size;
    ++m_rank;
}

void Dims::erase(int axis) {
    std::copy(m_sizes.begin() + checked(axis) + 1, m_sizes.begin() + m_rank, m_sizes.begin() + axis);
    --m_rank;
}

Dims Dims::slice(int first, int last) const {
    if (first < 0 || first > last || last > m_rank) {
        throwNoSuchAxis(last > m_rank ? last - 1 : first);
    }
    return Dims(std::span(begin() + first, begin() + last));
}

Dims Dims::with(int axis, std::int64_t size) const {
    Dims changed = *this;
    changed[axis] = size;
    return changed;
}

Dims Dims::operator+(const Dims& other) const {
    Dims joined = *this;
    for (const std::int64_t size : other) {
        joined.append(size);
    }
    return joined;
}

std::int64_t Dims::count() const {
    // The sizes beside a zero are bounded too, so that no stride of an empty tensor overflows.
    std::int64_t product = 1;
    bool isEmpty = false;
    for (const std::int64_t size : *this) {
        if (size < 0) {
            throw Error(Error::Kind::Model, concat("the shape ", toString(), " has a negative size"));
        }
        isEmpty = isEmpty || size == 0;
        if (__builtin_mul_overflow(product, std::max<std::int64_t>(size, 1), &product) || product > largestCount) {
            throw Error(Error::Kind::Model, concat("the shape ", toString(), " is too large for any memory"));
        }
    }
    return isEmpty ? 0 : product;
}

Dims Dims::strides() const {
    Dims steps = *this;
    std::int64_t step = 1;
    for (int axis = m_rank - 1; axis >= 0; --axis) {
        steps[axis] = step;
        step *= (*this)[axis];
    }
    return steps;
}

Shape Dims::toShape() const { return Shape::of({begin(), end()}); }

bool Dims::fits(const Shape& shape) const {
    return !shape.hasRank ||
           std::ranges::equal(*this, shape.dims, [](auto size, auto wanted) { return wanted < 0 || size == wanted; });
}

std::string Dims::toString() const {
    std::string text = "[";
    for (int axis = 0; axis < m_rank; ++axis) {
        text += concat(axis > 0 ? "," : "", (*this)[axis]);
    }
    return text + ']';
}

bool Dims::operator==(const Dims& other) const { return std::ranges::equal(*this, other); }

void Dims::throwNoSuchAxis(int axis) const {
    throw Error(Error::Kind::Model, concat("the shape ", toString(), " has no axis ", axis));
}

} // namespace jitscope
