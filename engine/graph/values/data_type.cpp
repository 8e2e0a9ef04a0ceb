#include "engine/graph/values/data_type.h"

#include "engine/graph/basics/text.h"

#include <array>

namespace jitscope {
namespace {

constexpr int referenceOffset = 100;

enum class Group : std::uint8_t { Other, Signed, Unsigned, Floating, Complex };

struct TypeFacts {
    std::string_view enumName;
    std::string_view name;
    std::size_t bytes = 0;
    Group group = Group::Other;
};

constexpr auto typeFacts = std::to_array<TypeFacts>({
    {"DT_INVALID", "unknown", 0, Group::Other},
    {"DT_FLOAT", "float32", 4, Group::Floating},
    {"DT_DOUBLE", "float64", 8, Group::Floating},
    {"DT_INT32", "int32", 4, Group::Signed},
    {"DT_UINT8", "uint8", 1, Group::Unsigned},
    {"DT_INT16", "int16", 2, Group::Signed},
    {"DT_INT8", "int8", 1, Group::Signed},
    {"DT_STRING", "string", 0, Group::Other},
    {"DT_COMPLEX64", "complex64", 8, Group::Complex},
    {"DT_INT64", "int64", 8, Group::Signed},
    {"DT_BOOL", "bool", 1, Group::Other},
    {"DT_QINT8", "qint8", 1, Group::Other},
    {"DT_QUINT8", "quint8", 1, Group::Other},
    {"DT_QINT32", "qint32", 4, Group::Other},
    {"DT_BFLOAT16", "bfloat16", 2, Group::Floating},
    {"DT_QINT16", "qint16", 2, Group::Other},
    {"DT_QUINT16", "quint16", 2, Group::Other},
    {"DT_UINT16", "uint16", 2, Group::Unsigned},
    {"DT_COMPLEX128", "complex128", 16, Group::Complex},
    {"DT_HALF", "float16", 2, Group::Floating},
    {"DT_RESOURCE", "resource", 0, Group::Other},
    {"DT_VARIANT", "variant", 0, Group::Other},
    {"DT_UINT32", "uint32", 4, Group::Unsigned},
    {"DT_UINT64", "uint64", 8, Group::Unsigned},
    {"DT_FLOAT8_E5M2", "float8_e5m2", 1, Group::Floating},
    {"DT_FLOAT8_E4M3FN", "float8_e4m3fn", 1, Group::Floating},
    {"DT_FLOAT8_E4M3FNUZ", "float8_e4m3fnuz", 1, Group::Floating},
    {"DT_FLOAT8_E4M3B11FNUZ", "float8_e4m3b11fnuz", 1, Group::Floating},
    {"DT_FLOAT8_E5M2FNUZ", "float8_e5m2fnuz", 1, Group::Floating},
    {"DT_INT4", "int4", 1, Group::Signed},
    {"DT_UINT4", "uint4", 1, Group::Unsigned},
});

const TypeFacts& factsOf(DataType type) {
    const auto index = static_cast<std::size_t>(baseType(type));
    return typeFacts[index < typeFacts.size() ? index : 0];
}

} // namespace

bool isReference(DataType type) { return static_cast<int>(type) > referenceOffset; }

DataType baseType(DataType type) {
    return isReference(type) ? static_cast<DataType>(static_cast<int>(type) - referenceOffset) : type;
}

DataType referenceTo(DataType type) {
    return type == DataType::Invalid ? type : static_cast<DataType>(static_cast<int>(baseType(type)) + referenceOffset);
}

bool isInteger(DataType type) { return factsOf(type).group == Group::Signed || isUnsigned(type); }
bool isUnsigned(DataType type) { return factsOf(type).group == Group::Unsigned; }
bool isFloating(DataType type) { return factsOf(type).group == Group::Floating; }
bool isComplex(DataType type) { return factsOf(type).group == Group::Complex; }
std::size_t byteSize(DataType type) { return factsOf(type).bytes; }
std::string typeName(DataType type) { return concat(factsOf(type).name, isReference(type) ? "_ref" : ""); }
std::string typeEnumName(DataType type) { return concat(factsOf(type).enumName, isReference(type) ? "_REF" : ""); }

std::optional<DataType> parseDataType(std::string_view name) {
    const bool reference = name.ends_with("_REF") || name.ends_with("_ref");
    name.remove_suffix(reference ? 4 : 0);
    for (std::size_t i = 0; i < typeFacts.size(); ++i) {
        if (name == typeFacts[i].enumName || name == typeFacts[i].name) {
            const auto type = static_cast<DataType>(i);
            return reference ? referenceTo(type) : type;
        }
    }
    return std::nullopt;
}

} // namespace jitscope
