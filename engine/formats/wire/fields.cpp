#include "engine/formats/wire/fields.h"

#include <cstring>
#include <limits>

namespace jitscope::wire {

std::optional<std::uint64_t> takeFixed(std::string_view& bytes, std::size_t size) {
    if (bytes.size() < size) {
        return std::nullopt;
    }
    std::uint64_t value = 0;
    std::memcpy(&value, bytes.data(), size);
    bytes.remove_prefix(size);
    return value;
}

std::optional<std::uint64_t> takeNumber(std::string_view& bytes, Type type) {
    return type == Type::Varint ? takeVarint(bytes) : takeFixed(bytes, type == Type::Fixed32 ? 4 : 8);
}

bool Reader::fail(State state) {
    m_state = state;
    m_rest = {};
    return false;
}

bool Reader::next(Field& field) {
    if (m_rest.empty()) {
        return false;
    }
    const std::string_view start = m_rest;
    const auto endedOrMalformed = [&] { return fail(m_rest.size() < 10 ? State::Truncated : State::Malformed); };
    const auto tag = takeVarint(m_rest);
    if (!tag) {
        return endedOrMalformed();
    }
    field.number = static_cast<int>(*tag >> 3U);
    field.type = static_cast<Type>(*tag & 7U);
    const bool delimited = field.type == Type::Delimited;
    if (*tag > std::numeric_limits<std::uint32_t>::max() || field.number == 0 ||
        (!delimited && field.type != Type::Varint && field.type != Type::Fixed32 && field.type != Type::Fixed64)) {
        return fail(State::Malformed);
    }
    const auto value = delimited ? takeVarint(m_rest) : takeNumber(m_rest, field.type);
    if (!value) {
        return endedOrMalformed();
    }
    field.value = *value;
    field.bytes = m_rest.substr(0, delimited ? *value : 0);
    if (delimited && field.bytes.size() < *value) {
        m_state = State::Truncated;
    }
    m_rest.remove_prefix(field.bytes.size());
    field.raw = start.substr(0, start.size() - m_rest.size());
    return true;
}

std::optional<std::string_view> find(std::string_view message, int number) {
    Field field;
    for (Reader reader(message); reader.next(field);) {
        if (field.holds(number)) {
            return field.bytes;
        }
    }
    return std::nullopt;
}

std::optional<std::uint64_t> findNumber(std::string_view message, int number) {
    std::optional<std::uint64_t> value;
    Field field;
    for (Reader reader(message); reader.next(field);) {
        if (field.number == number && field.type != Type::Delimited) {
            value = field.value;
        }
    }
    return value;
}

void appendVarint(std::string& out, std::uint64_t value) {
    for (; value >= 0x80; value >>= 7U) {
        out += static_cast<char>(value | 0x80U);
    }
    out += static_cast<char>(value);
}

void appendTag(std::string& out, int number, Type type) {
    appendVarint(out, static_cast<std::uint64_t>(number) << 3U | static_cast<std::uint8_t>(type));
}

void appendNumber(std::string& out, int number, Type type, std::uint64_t bits) {
    appendTag(out, number, type);
    if (type == Type::Varint) {
        appendVarint(out, bits);
    } else {
        out.append(reinterpret_cast<const char*>(&bits), type == Type::Fixed32 ? 4 : 8);
    }
}

void appendDelimited(std::string& out, int number, std::string_view content) {
    appendTag(out, number, Type::Delimited);
    appendVarint(out, content.size());
    out += content;
}

std::string replaced(std::string_view message, int number, std::string_view content) {
    if (const auto old = find(message, number)) {
        return replacedPart(message, *old, content);
    }
    std::string out(message);
    appendDelimited(out, number, content);
    return out;
}

std::string replacedPart(std::string_view message, std::string_view old, std::string_view content) {
    std::string out;
    out.reserve(message.size() - old.size() + content.size());
    Field field;
    for (Reader reader(message); reader.next(field);) {
        if (field.type == Type::Delimited && field.bytes.data() == old.data()) {
            appendDelimited(out, field.number, content);
        } else {
            out += field.raw;
        }
    }
    return out;
}

} // namespace jitscope::wire
