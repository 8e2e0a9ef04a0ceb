#include "engine/formats/wire/value_decoder.h"

#include "engine/formats/wire/fields.h"

#include <jitscope/graph.pb.h>

#include <algorithm>
#include <cstring>

namespace jitscope {
namespace {

/// The low `width` bytes of each value. Narrow types are stored in wider fields.
template <typename T> std::string packed(const google::protobuf::RepeatedField<T>& values, std::size_t width) {
    std::string content(static_cast<std::size_t>(values.size()) * width, '\0');
    for (int i = 0; i < values.size(); ++i) {
        std::memcpy(&content[static_cast<std::size_t>(i) * width], &values[i], std::min(width, sizeof(T)));
    }
    return content;
}

std::string listedValues(const proto::TensorProto& tensor, DataType type) {
    switch (type) {
    case DataType::Float32:
        return packed(tensor.float_val(), sizeof(float));
    case DataType::Float64:
        return packed(tensor.double_val(), sizeof(double));
    case DataType::Complex64:
        return packed(tensor.scomplex_val(), sizeof(float));
    case DataType::Complex128:
        return packed(tensor.dcomplex_val(), sizeof(double));
    case DataType::Float16:
    case DataType::BFloat16:
        return packed(tensor.half_val(), 2);
    case DataType::Int64:
        return packed(tensor.int64_val(), sizeof(std::int64_t));
    case DataType::UInt32:
        return packed(tensor.uint32_val(), sizeof(std::uint32_t));
    case DataType::UInt64:
        return packed(tensor.uint64_val(), sizeof(std::uint64_t));
    case DataType::Bool:
        return packed(tensor.bool_val(), 1);
    default:
        return tensor.float8_val().empty() ? packed(tensor.int_val(), byteSize(type)) : tensor.float8_val();
    }
}

/// A string tensor's content is the length of every element, then their bytes.
std::vector<std::string> unpackStrings(std::string_view content, std::int64_t count) {
    std::vector<std::uint64_t> lengths;
    while (std::ssize(lengths) < count) {
        const auto length = wire::takeVarint(content);
        if (!length) {
            return {};
        }
        lengths.push_back(*length);
    }
    std::vector<std::string> strings;
    for (const std::uint64_t length : lengths) {
        content.remove_prefix(strings.emplace_back(content.substr(0, length)).size());
    }
    return strings;
}

/// `content` stands for the tensor's own tensor_content.
Literal decodeTensor(const proto::TensorProto& tensor, Bytes content) {
    Literal literal{.type = decodeType(tensor.dtype()), .shape = decodeShape(tensor.tensor_shape())};
    const std::optional<std::int64_t> count = literal.shape.elementCount();
    if (literal.type == DataType::String) {
        literal.strings = content.view.empty() ? std::vector(tensor.string_val().begin(), tensor.string_val().end())
                                               : unpackStrings(content.view, count.value_or(0));
        if (count && *count < std::ssize(literal.strings)) {
            literal.strings.resize(static_cast<std::size_t>(*count));
        }
    } else if (const std::size_t width = byteSize(literal.type); width == 0) {
        proto::TensorProto opaque = tensor;
        opaque.clear_dtype();
        opaque.clear_tensor_shape();
        opaque.set_tensor_content(std::string(content.view));
        literal.content = Bytes::owning(opaque.SerializeAsString());
    } else {
        literal.content = content.view.empty() ? Bytes::owning(listedValues(tensor, literal.type)) : std::move(content);
        const std::size_t stored = literal.content.view.size() / width;
        const std::size_t kept = count ? std::min(stored, static_cast<std::size_t>(*count)) : stored;
        literal.content.view = literal.content.view.substr(0, kept * width);
    }
    return literal;
}

Literal decodeTensor(const proto::TensorProto& tensor) {
    return decodeTensor(tensor, Bytes::owning(tensor.tensor_content()));
}

Literal decodeTensorInPlace(std::string_view bytes, const std::shared_ptr<const void>& owner) {
    std::string_view content;
    std::string otherFields;
    wire::Field field;
    for (wire::Reader reader(bytes); reader.next(field);) {
        if (field.holds(proto::TensorProto::kTensorContentFieldNumber)) {
            content = field.bytes;
        } else {
            otherFields += field.raw;
        }
    }
    proto::TensorProto tensor;
    parseInto(tensor, otherFields);
    return decodeTensor(tensor, {content, owner});
}

AttrValue decode(const proto::AttrValue& value);

FunctionRef decodeFunctionRef(const proto::NameAttrList& function) {
    std::vector<Attr> attrs;
    for (const proto::AttrEntry& entry : function.attr()) {
        attrs.push_back({entry.key(), decode(entry.value())});
    }
    return {.name = function.name(), .attrs = AttrMap(std::move(attrs))};
}

AttrList decodeList(const proto::AttrValue::ListValue& stored) {
    AttrList list{.strings = {stored.s().begin(), stored.s().end()},
                  .ints = {stored.i().begin(), stored.i().end()},
                  .floats = {stored.f().begin(), stored.f().end()},
                  .bools = std::vector<bool>(stored.b().begin(), stored.b().end())};
    std::ranges::transform(stored.type(), std::back_inserter(list.types), decodeType);
    for (const proto::TensorShapeProto& shape : stored.shape()) {
        list.shapes.push_back(decodeShape(shape));
    }
    for (const proto::TensorProto& tensor : stored.tensor()) {
        list.tensors.push_back(decodeTensor(tensor));
    }
    for (const proto::NameAttrList& function : stored.func()) {
        list.functions.push_back(decodeFunctionRef(function));
    }
    return list;
}

AttrValue decode(const proto::AttrValue& value) {
    switch (value.value_case()) {
    case proto::AttrValue::kList:
        return AttrValue::ofList(decodeList(value.list()));
    case proto::AttrValue::kS:
        return AttrValue::ofString(value.s());
    case proto::AttrValue::kI:
        return AttrValue::ofInt(value.i());
    case proto::AttrValue::kF:
        return AttrValue::ofFloat(value.f());
    case proto::AttrValue::kB:
        return AttrValue::ofBool(value.b());
    case proto::AttrValue::kType:
        return AttrValue::ofType(decodeType(value.type()));
    case proto::AttrValue::kShape:
        return AttrValue::ofShape(decodeShape(value.shape()));
    case proto::AttrValue::kTensor:
        return AttrValue::ofTensor(decodeTensor(value.tensor()));
    case proto::AttrValue::kPlaceholder:
        return AttrValue::ofPlaceholder(value.placeholder());
    case proto::AttrValue::kFunc:
        return AttrValue::ofFunction(decodeFunctionRef(value.func()));
    default:
        return {};
    }
}

std::vector<ArgDef> decodeArgs(const google::protobuf::RepeatedPtrField<proto::OpDef::ArgDef>& stored) {
    std::vector<ArgDef> args;
    for (const proto::OpDef::ArgDef& arg : stored) {
        args.push_back({.name = arg.name(),
                        .type = decodeType(arg.type()),
                        .typeAttr = arg.type_attr(),
                        .numberAttr = arg.number_attr(),
                        .typeListAttr = arg.type_list_attr(),
                        .isRef = arg.is_ref()});
    }
    return args;
}

} // namespace

bool parseInto(google::protobuf::MessageLite& message, std::string_view bytes) {
    return message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
}

DataType decodeType(int number) {
    constexpr int pastReferenceTypes = 200;
    return number > 0 && number < pastReferenceTypes ? static_cast<DataType>(number) : DataType::Invalid;
}

Shape decodeShape(const proto::TensorShapeProto& shape) {
    if (shape.unknown_rank()) {
        return {};
    }
    std::vector<std::int64_t> dims;
    for (const proto::TensorShapeProto::Dim& dim : shape.dim()) {
        dims.push_back(std::max(dim.size(), Shape::unknownDim));
    }
    return Shape::of(std::move(dims));
}

AttrValue decodeAttrValue(std::string_view bytes, const std::shared_ptr<const void>& owner) {
    wire::Field field;
    if (wire::Reader(bytes).next(field) && field.holds(proto::AttrValue::kTensorFieldNumber) &&
        field.raw.size() == bytes.size()) {
        return AttrValue::ofTensor(decodeTensorInPlace(field.bytes, owner));
    }
    proto::AttrValue value;
    parseInto(value, bytes);
    return decode(value);
}

OpDef decodeOpDef(std::string_view bytes) {
    proto::OpDef stored;
    parseInto(stored, bytes);
    OpDef op{.name = stored.name(),
             .inputs = decodeArgs(stored.input_arg()),
             .outputs = decodeArgs(stored.output_arg()),
             .isStateful = stored.is_stateful(),
             .isCommutative = stored.is_commutative(),
             .removedInVersion = stored.deprecation().version(),
             .removalReason = stored.deprecation().explanation()};
    for (const proto::OpDef::AttrDef& attr : stored.attr()) {
        op.attrs.push_back({.name = attr.name(), .type = attr.type(), .defaultValue = decode(attr.default_value())});
    }
    return op;
}

} // namespace jitscope
