#include "engine/formats/wire/schema.h"

#include "engine/graph/basics/text.h"

#include <google/protobuf/descriptor.h>
#include <jitscope/checkpoint.pb.h>
#include <jitscope/saved_model.pb.h>

#include <stdexcept>

namespace jitscope::wire {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::EnumDescriptor;
using google::protobuf::FieldDescriptor;
using Kind = FieldSchema::Kind;

/// Names are strings until Protocol Buffers 29 and views after it. This is the only place that sees a difference.
template <typename Name> std::string_view viewOf(const Name& name) { return {name.data(), name.size()}; }

std::pair<Kind, Type> encodingOf(const FieldDescriptor& field) {
    switch (field.type()) {
    case FieldDescriptor::TYPE_INT32:
        return {Kind::Int32, Type::Varint};
    case FieldDescriptor::TYPE_INT64:
        return {Kind::Int64, Type::Varint};
    case FieldDescriptor::TYPE_UINT32:
        return {Kind::UInt32, Type::Varint};
    case FieldDescriptor::TYPE_UINT64:
        return {Kind::UInt64, Type::Varint};
    case FieldDescriptor::TYPE_SINT64:
        return {Kind::SInt64, Type::Varint};
    case FieldDescriptor::TYPE_FIXED64:
        return {Kind::UInt64, Type::Fixed64};
    case FieldDescriptor::TYPE_BOOL:
        return {Kind::Bool, Type::Varint};
    case FieldDescriptor::TYPE_ENUM:
        return {Kind::Enum, Type::Varint};
    case FieldDescriptor::TYPE_FLOAT:
        return {Kind::Float, Type::Fixed32};
    case FieldDescriptor::TYPE_DOUBLE:
        return {Kind::Double, Type::Fixed64};
    case FieldDescriptor::TYPE_BYTES:
        return {Kind::Bytes, Type::Delimited};
    case FieldDescriptor::TYPE_MESSAGE:
        return {Kind::Message, Type::Delimited};
    default:
        throw std::logic_error(concat("the type of ", viewOf(field.full_name()), " has no text form here"));
    }
}

class Schemas {
public:
    Schemas() {
        add(*proto::SavedModel::descriptor());
        add(*proto::CheckpointState::descriptor());
    }

    [[nodiscard]] const MessageSchema* find(std::string_view name) const {
        const auto found = m_messages.find(concat("jitscope.proto.", name));
        return found == m_messages.end() ? nullptr : &found->second;
    }

private:
    const MessageSchema* add(const Descriptor& descriptor) {
        const auto [entry, isNew] = m_messages.try_emplace(std::string(viewOf(descriptor.full_name())));
        MessageSchema& schema = entry->second;
        schema.name = viewOf(descriptor.name());
        for (int i = 0; isNew && i < descriptor.field_count(); ++i) {
            const FieldDescriptor& field = *descriptor.field(i);
            const auto [kind, type] = encodingOf(field);
            schema.fields.push_back({.name = viewOf(field.name()),
                                     .number = field.number(),
                                     .kind = kind,
                                     .type = type,
                                     .repeated = field.is_repeated(),
                                     .message = kind == Kind::Message ? add(*field.message_type()) : nullptr,
                                     .values = kind == Kind::Enum ? add(*field.enum_type()) : nullptr});
        }
        return &schema;
    }

    const EnumSchema* add(const EnumDescriptor& descriptor) {
        const auto [entry, isNew] = m_enums.try_emplace(&descriptor);
        for (int i = 0; isNew && i < descriptor.value_count(); ++i) {
            entry->second.numbers.emplace(viewOf(descriptor.value(i)->name()), descriptor.value(i)->number());
            entry->second.names.emplace(descriptor.value(i)->number(), viewOf(descriptor.value(i)->name()));
        }
        return &entry->second;
    }

    std::map<std::string, MessageSchema> m_messages;
    std::map<const EnumDescriptor*, EnumSchema> m_enums;
};

bool isWholeRun(std::string_view packed, Type type) {
    if (type != Type::Varint) {
        return packed.size() % (type == Type::Fixed32 ? 4 : 8) == 0;
    }
    while (takeVarint(packed)) {
    }
    return packed.empty();
}

void inspectInto(Inspection& result, const MessageSchema& schema, std::string_view message, int depth) {
    using Flaw = Inspection::Flaw;
    if (depth > maxNesting) {
        result.flaw = Flaw::TooDeep;
    }
    Reader reader(message);
    for (Field field; result.flaw == Flaw::None && reader.next(field) && reader.state() == Reader::State::Sound;) {
        const FieldSchema* known = schema.find(field);
        if (known == nullptr) {
            // The reserved number would put unchecked text into a text export.
            if (field.number == verbatimTextField) {
                result.flaw = Flaw::Malformed;
            } else if (result.unknownFields++ == 0) {
                result.firstUnknown = concat("field ", field.number, " of ", schema.name);
            }
        } else if (known->message != nullptr) {
            inspectInto(result, *known->message, field.bytes, depth + 1);
        } else if (field.type != known->type && !isWholeRun(field.bytes, known->type)) {
            result.flaw = Flaw::Malformed;
        }
    }
    if (result.flaw == Flaw::None && reader.state() != Reader::State::Sound) {
        result.flaw = depth == 0 && reader.state() == Reader::State::Truncated ? Flaw::Truncated : Flaw::Malformed;
    }
}

} // namespace

const FieldSchema* MessageSchema::find(std::string_view fieldName) const {
    for (const FieldSchema& field : fields) {
        if (field.name == fieldName) {
            return &field;
        }
    }
    return nullptr;
}

const FieldSchema* MessageSchema::find(const Field& field) const {
    for (const FieldSchema& known : fields) {
        if (known.number == field.number) {
            return known.accepts(field) ? &known : nullptr;
        }
    }
    return nullptr;
}

const MessageSchema* findSchema(std::string_view name) {
    static const Schemas schemas;
    return schemas.find(name);
}

const MessageSchema& schemaOf(std::string_view name) {
    const MessageSchema* schema = findSchema(name);
    if (schema == nullptr) {
        throw std::logic_error(concat("no schema is named ", name));
    }
    return *schema;
}

Inspection inspect(const MessageSchema& schema, std::string_view message) {
    Inspection result;
    inspectInto(result, schema, message, 0);
    return result;
}

std::string withoutVerbatimText(const MessageSchema& schema, std::string_view message, std::size_t& removed) {
    std::string kept;
    Field field;
    for (Reader reader(message); reader.next(field);) {
        const FieldSchema* known = schema.find(field);
        if (field.number == verbatimTextField) {
            ++removed;
        } else if (known != nullptr && known->message != nullptr) {
            appendDelimited(kept, field.number, withoutVerbatimText(*known->message, field.bytes, removed));
        } else {
            kept += field.raw;
        }
    }
    return kept;
}

} // namespace jitscope::wire
