#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

/// The Protocol Buffers encoding, field by field. Walking a message in place takes its nodes one at a time and leaves
/// its weights where they are, which parsing it whole would not.
namespace jitscope::wire {

enum class Type : std::uint8_t { Varint = 0, Fixed64 = 1, Delimited = 2, Fixed32 = 5 };

struct Field {
    int number = 0;
    Type type = Type::Varint;
    /// The bits of a varint or a fixed-size value.
    std::uint64_t value = 0;
    /// The content of a delimited field.
    std::string_view bytes;
    /// The whole field, tag included.
    std::string_view raw;

    [[nodiscard]] bool holds(int wanted) const { return number == wanted && type == Type::Delimited; }
};

/// These remove what they read from the front of `bytes`, and give nothing when it ends first.
inline std::optional<std::uint64_t> takeVarint(std::string_view& bytes) {
    std::uint64_t value = 0;
    for (std::size_t i = 0; i < bytes.size() && i < 10; ++i) {
        const auto byte = static_cast<std::uint8_t>(bytes[i]);
        value |= std::uint64_t{byte & 0x7FU} << (7 * i);
        if (byte < 0x80) {
            bytes.remove_prefix(i + 1);
            return value;
        }
    }
    return std::nullopt;
}
std::optional<std::uint64_t> takeFixed(std::string_view& bytes, std::size_t size);
/// A value of any type but Delimited.
std::optional<std::uint64_t> takeNumber(std::string_view& bytes, Type type);

/// Safe on any bytes: it stops at the first flaw.
class Reader {
public:
    enum class State : std::uint8_t { Sound, Truncated, Malformed };

    explicit Reader(std::string_view message) : m_rest(message) {}

    /// False at the end or at a flaw. A delimited field that is cut short is still given, as far as it goes.
    bool next(Field& field);
    [[nodiscard]] State state() const { return m_state; }

private:
    bool fail(State state);

    std::string_view m_rest;
    State m_state = State::Sound;
};

/// The content of the first delimited field with that number, or nothing.
std::optional<std::string_view> find(std::string_view message, int number);
/// The same, empty when absent.
inline std::string_view child(std::string_view message, int number) { return find(message, number).value_or(""); }
/// The value of the last field with that number that is not delimited.
std::optional<std::uint64_t> findNumber(std::string_view message, int number);

/// Calls `visit` with the content of each delimited field with that number.
template <typename Visit> void forEach(std::string_view message, int number, Visit visit) {
    Field field;
    for (Reader reader(message); reader.next(field);) {
        if (field.holds(number)) {
            visit(field.bytes);
        }
    }
}

void appendVarint(std::string& out, std::uint64_t value);
void appendTag(std::string& out, int number, Type type);
/// A whole field of any type but Delimited.
void appendNumber(std::string& out, int number, Type type, std::uint64_t bits);
void appendDelimited(std::string& out, int number, std::string_view content);

/// A copy of a sound message in which the first delimited field with that number has other content. An absent field
/// is added.
std::string replaced(std::string_view message, int number, std::string_view content);
/// The same for the field whose content is `old`, which is a view into the message.
std::string replacedPart(std::string_view message, std::string_view old, std::string_view content);

} // namespace jitscope::wire
