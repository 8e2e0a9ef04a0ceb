#include "engine/formats/writing/value_encoder.h"

#include "engine/formats/reading/imperfections.h"
#include "engine/formats/wire/text_format.h"
#include "engine/formats/wire/value_decoder.h"
#include "engine/formats/writing/graph_text.h"
#include "engine/graph/structure/resolve.h"

#include <jitscope/graph.pb.h>

#include <cstring>

namespace jitscope {
namespace {

using google::protobuf::RepeatedField;
using google::protobuf::RepeatedPtrField;

proto::DataType encodeType(DataType type) { return static_cast<proto::DataType>(type); }

/// Each `width` bytes of the content as one value, zero-extended.
template <typename T> void unpack(std::string_view content, std::size_t width, RepeatedField<T>& out) {
    for (std::size_t at = 0; at + width <= content.size(); at += width) {
        T value{};
        std::memcpy(&value, &content[at], std::min(width, sizeof(T)));
        out.Add(value);
    }
}

/// Only the lists can say that the last element repeats, and they are easier to read.
void listValues(const Literal& literal, proto::TensorProto& out) {
    const std::string_view content = literal.content.view;
    switch (literal.type) {
    case DataType::Float32:
        return unpack(content, sizeof(float), *out.mutable_float_val());
    case DataType::Float64:
        return unpack(content, sizeof(double), *out.mutable_double_val());
    case DataType::Complex64:
        return unpack(content, sizeof(float), *out.mutable_scomplex_val());
    case DataType::Complex128:
        return unpack(content, sizeof(double), *out.mutable_dcomplex_val());
    case DataType::Float16:
    case DataType::BFloat16:
        return unpack(content, 2, *out.mutable_half_val());
    case DataType::Int64:
        return unpack(content, sizeof(std::int64_t), *out.mutable_int64_val());
    case DataType::UInt32:
        return unpack(content, sizeof(std::uint32_t), *out.mutable_uint32_val());
    case DataType::UInt64:
        return unpack(content, sizeof(std::uint64_t), *out.mutable_uint64_val());
    case DataType::Bool:
        for (const char byte : content) {
            out.add_bool_val(byte != 0);
        }
        return;
    case DataType::Int8:
    case DataType::QInt8:
        return out.mutable_int_val()->Add(reinterpret_cast<const std::int8_t*>(content.begin()),
                                          reinterpret_cast<const std::int8_t*>(content.end()));
    case DataType::Int16:
    case DataType::QInt16:
        unpack(content, 2, *out.mutable_int_val());
        for (std::int32_t& value : *out.mutable_int_val()) {
            value = static_cast<std::int16_t>(value);
        }
        return;
    default:
        if (isFloating(literal.type)) {
            return out.set_float8_val(std::string(content));
        }
        return unpack(content, byteSize(literal.type), *out.mutable_int_val());
    }
}

void encodeTensor(const Literal& literal, proto::TensorProto& out) {
    constexpr std::int64_t mostListed = 16;
    if (literal.type == DataType::String) {
        out.mutable_string_val()->Add(literal.strings.begin(), literal.strings.end());
    } else if (byteSize(literal.type) == 0) {
        parseInto(out, literal.content.view);
    } else if (literal.storedCount() > mostListed && literal.storedCount() == literal.shape.elementCount()) {
        out.set_tensor_content(std::string(literal.content.view));
    } else {
        listValues(literal, out);
    }
    out.set_dtype(encodeType(literal.type));
    encodeShape(literal.shape, *out.mutable_tensor_shape());
}

void encodeAttrs(const AttrMap& attrs, RepeatedPtrField<proto::AttrEntry>& out) {
    for (const Attr& attr : attrs) {
        proto::AttrEntry& entry = *out.Add();
        entry.set_key(attr.name);
        encodeAttrValue(attr.value, *entry.mutable_value());
    }
}

void encodeFunctionRef(const FunctionRef& function, proto::NameAttrList& out) {
    out.set_name(function.name);
    encodeAttrs(function.attrs, *out.mutable_attr());
}

void encodeList(const AttrList& list, proto::AttrValue::ListValue& out) {
    out.mutable_s()->Add(list.strings.begin(), list.strings.end());
    out.mutable_i()->Add(list.ints.begin(), list.ints.end());
    out.mutable_f()->Add(list.floats.begin(), list.floats.end());
    out.mutable_b()->Add(list.bools.begin(), list.bools.end());
    for (const DataType type : list.types) {
        out.add_type(encodeType(type));
    }
    for (const Shape& shape : list.shapes) {
        encodeShape(shape, *out.add_shape());
    }
    for (const Literal& tensor : list.tensors) {
        encodeTensor(tensor, *out.add_tensor());
    }
    for (const FunctionRef& function : list.functions) {
        encodeFunctionRef(function, *out.add_func());
    }
}

void encodeArgs(const std::vector<ArgDef>& args, RepeatedPtrField<proto::OpDef::ArgDef>& out) {
    for (const ArgDef& arg : args) {
        proto::OpDef::ArgDef& stored = *out.Add();
        stored.set_name(arg.name);
        stored.set_type(encodeType(arg.type));
        stored.set_type_attr(arg.typeAttr);
        stored.set_number_attr(arg.numberAttr);
        stored.set_type_list_attr(arg.typeListAttr);
        stored.set_is_ref(arg.isRef);
    }
}

void encodeTextMap(const std::map<std::string, std::string>& entries, RepeatedPtrField<proto::TextEntry>& out) {
    for (const auto& [key, value] : entries) {
        proto::TextEntry& entry = *out.Add();
        entry.set_key(key);
        entry.set_value(value);
    }
}

void encodeFunction(const Function& function, proto::FunctionDef& out) {
    proto::OpDef& signature = *out.mutable_signature();
    signature.set_name(function.signature.name);
    signature.set_is_stateful(function.signature.isStateful);
    encodeArgs(function.signature.inputs, *signature.mutable_input_arg());
    encodeArgs(function.signature.outputs, *signature.mutable_output_arg());
    for (const AttrDef& attr : function.signature.attrs) {
        proto::OpDef::AttrDef& stored = *signature.add_attr();
        stored.set_name(attr.name);
        stored.set_type(attr.type);
        if (attr.defaultValue) {
            encodeAttrValue(attr.defaultValue, *stored.mutable_default_value());
        }
    }
    for (const auto& [name, node] : function.controlResults) {
        signature.add_control_output(name);
    }
    for (const NodeDef& node : function.nodes) {
        encodeNode(node, *out.add_node_def());
    }
    encodeTextMap(function.results, *out.mutable_ret());
    encodeTextMap(function.controlResults, *out.mutable_control_ret());
    encodeAttrs(function.attrs, *out.mutable_attr());
    for (const auto& [position, attrs] : function.argAttrs) {
        proto::FunctionDef::ArgAttrEntry& entry = *out.add_arg_attr();
        entry.set_key(static_cast<std::uint32_t>(position));
        encodeAttrs(attrs, *entry.mutable_value()->mutable_attr());
    }
}

} // namespace

void encodeShape(const Shape& shape, proto::TensorShapeProto& out) {
    out.set_unknown_rank(!shape.hasRank);
    for (const std::int64_t size : shape.dims) {
        out.add_dim()->set_size(size);
    }
}

void encodeAttrValue(const AttrValue& value, proto::AttrValue& out) {
    out.Clear();
    switch (value.kind()) {
    case AttrValue::Kind::None:
        return;
    case AttrValue::Kind::String:
        return out.set_s(value.asString());
    case AttrValue::Kind::Int:
        return out.set_i(value.asInt());
    case AttrValue::Kind::Float:
        return out.set_f(value.asFloat());
    case AttrValue::Kind::Bool:
        return out.set_b(value.isTrue());
    case AttrValue::Kind::Type:
        return out.set_type(encodeType(value.asType()));
    case AttrValue::Kind::Shape:
        return encodeShape(value.asShape(), *out.mutable_shape());
    case AttrValue::Kind::Tensor:
        return encodeTensor(value.asTensor(), *out.mutable_tensor());
    case AttrValue::Kind::Function:
        return encodeFunctionRef(value.asFunction(), *out.mutable_func());
    case AttrValue::Kind::Placeholder:
        return out.set_placeholder(value.asString());
    case AttrValue::Kind::List:
        return encodeList(value.asList(), *out.mutable_list());
    }
}

void encodeNode(const NodeDef& node, proto::NodeDef& out) {
    out.set_name(node.name);
    out.set_op(node.op.name());
    out.set_device(node.device);
    out.mutable_input()->Assign(node.inputs.begin(), node.inputs.end());
    encodeAttrs(node.attrs, *out.mutable_attr());
}

std::string toGraphDefText(const Graph& graph) {
    proto::GraphDef stored;
    for (const NodeId id : graph.ids()) {
        encodeNode(toNodeDef(graph, id), *stored.add_node());
    }
    for (const auto& [name, function] : graph.library().functions()) {
        encodeFunction(*function, *stored.mutable_library()->add_function());
        if (const std::string_view gradient = graph.library().gradientOf(name); !gradient.empty()) {
            proto::GradientDef& entry = *stored.mutable_library()->add_gradient();
            entry.set_function_name(name);
            entry.set_gradient_func(std::string(gradient));
        }
    }
    stored.mutable_versions()->set_producer(currentProducer);
    return wire::printText(wire::schemaOf("GraphDef"), stored.SerializeAsString()).output;
}

} // namespace jitscope
