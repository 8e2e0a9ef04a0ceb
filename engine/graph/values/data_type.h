#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace jitscope {

/// The numbers are TensorFlow's. A reference type (an old-style variable) is its base type plus 100.
enum class DataType : std::uint8_t {
    Invalid = 0,
    Float32 = 1,
    Float64 = 2,
    Int32 = 3,
    UInt8 = 4,
    Int16 = 5,
    Int8 = 6,
    String = 7,
    Complex64 = 8,
    Int64 = 9,
    Bool = 10,
    QInt8 = 11,
    QUInt8 = 12,
    QInt32 = 13,
    BFloat16 = 14,
    QInt16 = 15,
    QUInt16 = 16,
    UInt16 = 17,
    Complex128 = 18,
    Float16 = 19,
    Resource = 20,
    Variant = 21,
    UInt32 = 22,
    UInt64 = 23,
    Float8E5M2 = 24,
    Float8E4M3Fn = 25,
    Float8E4M3Fnuz = 26,
    Float8E4M3B11Fnuz = 27,
    Float8E5M2Fnuz = 28,
    Int4 = 29,
    UInt4 = 30,
};

bool isReference(DataType type);
DataType baseType(DataType type);
DataType referenceTo(DataType type);

/// Signed or unsigned, not quantized.
bool isInteger(DataType type);
bool isUnsigned(DataType type);
bool isFloating(DataType type);
bool isComplex(DataType type);
/// Bytes per element; 0 for strings, resources, variants and unknown types.
std::size_t byteSize(DataType type);

/// As Python users know it: "float32".
std::string typeName(DataType type);
/// As files spell it: "DT_FLOAT".
std::string typeEnumName(DataType type);
/// Accepts either spelling.
std::optional<DataType> parseDataType(std::string_view name);

} // namespace jitscope
