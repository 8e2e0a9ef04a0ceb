#pragma once

#include "engine/formats/wire/fields.h"

#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

/// The messages of resources/proto as plain tables, for code that visits every field of a large file.
namespace jitscope::wire {

/// As in Protocol Buffers. It bounds every recursion over a message.
inline constexpr int maxNesting = 100;

/// A text field that no schema knows has no number. It is carried as text under this one, and written back as it was.
inline constexpr int verbatimTextField = (1 << 29) - 1;

struct MessageSchema;

struct EnumSchema {
    std::unordered_map<std::string_view, std::int32_t> numbers;
    std::map<std::int32_t, std::string_view> names;
};

struct FieldSchema {
    enum class Kind : std::uint8_t { Int32, Int64, UInt32, UInt64, SInt64, Bool, Enum, Float, Double, Bytes, Message };

    std::string_view name;
    int number = 0;
    Kind kind = Kind::Bytes;
    Type type = Type::Delimited;
    bool repeated = false;
    const MessageSchema* message = nullptr;
    const EnumSchema* values = nullptr;

    /// Whether a stored field has this one's type, or is a packed run of it.
    [[nodiscard]] bool accepts(const Field& field) const {
        return field.type == type || (repeated && field.type == Type::Delimited);
    }
};

struct MessageSchema {
    std::string_view name;
    std::vector<FieldSchema> fields;

    [[nodiscard]] const FieldSchema* find(std::string_view fieldName) const;
    /// Null also when the stored field has another type than the schema's, which makes it an unknown field.
    [[nodiscard]] const FieldSchema* find(const Field& field) const;
};

/// By the name without its package, such as "GraphDef". Null for an unknown one.
const MessageSchema* findSchema(std::string_view name);
const MessageSchema& schemaOf(std::string_view name);

struct Inspection {
    enum class Flaw : std::uint8_t { None, Truncated, Malformed, TooDeep };

    Flaw flaw = Flaw::None;
    std::size_t unknownFields = 0;
    /// "field 9 of NodeDef".
    std::string firstUnknown;
};

/// Checks a binary message to its full depth.
Inspection inspect(const MessageSchema& schema, std::string_view message);

/// A copy without the fields that only text can hold. `removed` counts them.
std::string withoutVerbatimText(const MessageSchema& schema, std::string_view message, std::size_t& removed);

} // namespace jitscope::wire
