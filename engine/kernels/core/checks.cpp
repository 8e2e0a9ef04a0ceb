#include "engine/kernels/core/checks.h"

#include "engine/graph/basics/error.h"

namespace jitscope::kernels {

std::string MessagePiece::toString() const {
    switch (m_kind) {
    case Kind::Characters:
        return static_cast<const char*>(m_object);
    case Kind::String:
        return *static_cast<const std::string*>(m_object);
    case Kind::View:
        return std::string(*static_cast<const std::string_view*>(m_object));
    case Kind::Integer:
        return std::to_string(m_number);
    case Kind::Type:
        return typeName(static_cast<DataType>(m_number));
    case Kind::Sizes:
        break;
    }
    return static_cast<const Dims*>(m_object)->toString();
}

void failWith(std::initializer_list<MessagePiece> message) {
    std::string text;
    for (const MessagePiece& piece : message) {
        text += piece.toString();
    }
    throw Error(Error::Kind::Model, text);
}

void failOnType(DataType type) { fail("the op does not take the type ", type); }

void requireRank(const Tensor& tensor, int rank, std::string_view what) {
    require(tensor.rank() == rank, what, " must have rank ", rank, ", but has the shape ", tensor.dims());
}

void requireMinimumRank(const Tensor& tensor, int rank, std::string_view what) {
    require(tensor.rank() >= rank, what, " must have at least rank ", rank, ", but has the shape ", tensor.dims());
}

void requireDims(const Tensor& tensor, const Dims& dims, std::string_view what) {
    require(tensor.dims() == dims, what, " must have the shape ", dims, ", but has ", tensor.dims());
}

void requireSameType(const Tensor& a, const Tensor& b) {
    require(a.type() == b.type(), "the operands have different types: ", a.type(), " and ", b.type());
}

int normalizeAxis(std::int64_t axis, int rank) {
    require(axis >= -rank && axis < rank, "axis ", axis, " is not in [", -rank, ", ", rank, ")");
    return static_cast<int>(axis < 0 ? axis + rank : axis);
}

std::int64_t checkedSum(std::int64_t a, std::int64_t b) {
    std::int64_t sum = 0;
    require(!__builtin_add_overflow(a, b, &sum), "the size ", a, " + ", b, " is too large");
    return sum;
}

std::int64_t checkedProduct(std::int64_t a, std::int64_t b) {
    std::int64_t product = 0;
    require(!__builtin_mul_overflow(a, b, &product), "the size ", a, " * ", b, " is too large");
    return product;
}

} // namespace jitscope::kernels
