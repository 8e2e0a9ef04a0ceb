#pragma once

#include "engine/graph/tensors/tensor_dims.h"
#include "engine/graph/values/data_type.h"

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

/// How geometry and kernels refuse a bad model. A message is a list of pieces that is put together only on failure.
namespace jitscope::geometry {

/// Text, an integer, a type or sizes. It refers to its argument, so it lives only inside one call.
class MessagePiece {
public:
    // NOLINTBEGIN(google-explicit-constructor): the conversions are the purpose of this class.
    MessagePiece(const char* text) : m_kind(Kind::Characters), m_object(text) {}
    MessagePiece(const std::string& text) : m_kind(Kind::String), m_object(&text) {}
    MessagePiece(const std::string_view& text) : m_kind(Kind::View), m_object(&text) {}
    MessagePiece(int number) : m_kind(Kind::Integer), m_number(number) {}
    MessagePiece(std::int64_t number) : m_kind(Kind::Integer), m_number(number) {}
    MessagePiece(std::size_t number) : m_kind(Kind::Integer), m_number(static_cast<std::int64_t>(number)) {}
    MessagePiece(DataType type) : m_kind(Kind::Type), m_number(static_cast<std::int64_t>(type)) {}
    MessagePiece(const Dims& dims) : m_kind(Kind::Sizes), m_object(&dims) {}
    // NOLINTEND(google-explicit-constructor)

    [[nodiscard]] std::string toString() const;

private:
    enum class Kind : std::uint8_t { Characters, String, View, Integer, Type, Sizes };
    Kind m_kind;
    union {
        const void* m_object;
        std::int64_t m_number;
    };
};

/// Throws an Error of kind Model.
[[noreturn, gnu::cold]] void failWith(std::initializer_list<MessagePiece> message);
template <typename... Pieces> [[noreturn, gnu::always_inline]] inline void fail(const Pieces&... message) {
    failWith({MessagePiece(message)...});
}
template <typename... Pieces> [[gnu::always_inline]] inline void require(bool condition, const Pieces&... message) {
    if (!condition) {
        failWith({MessagePiece(message)...});
    }
}

/// An axis from -rank to rank - 1, as one from 0 to rank - 1.
int normalizeAxis(std::int64_t axis, int rank);
/// Arithmetic on sizes that come from a model; throws on overflow.
std::int64_t checkedSum(std::int64_t a, std::int64_t b);
std::int64_t checkedProduct(std::int64_t a, std::int64_t b);
/// For a count that is not negative and a positive divisor.
inline std::int64_t divideRoundingUp(std::int64_t count, std::int64_t divisor) {
    return count == 0 ? 0 : ((count - 1) / divisor) + 1;
}

} // namespace jitscope::geometry
