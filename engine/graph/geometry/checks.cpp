#include "engine/graph/geometry/checks.h"

#include "engine/graph/basics/error.h"

namespace jitscope::geometry {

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

} // namespace jitscope::geometry
