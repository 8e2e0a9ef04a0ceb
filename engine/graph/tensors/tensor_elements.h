#pragma once

#include "engine/graph/values/data_type.h"

#include <cstdint>
#include <memory>
#include <string>

/// The C++ types of tensor elements.
namespace jitscope {

/// Storage only: compute in float.
struct Float16 {
    std::uint16_t bits = 0;
    static Float16 nearest(float value);
    [[nodiscard]] float toFloat() const;
};

struct BFloat16 {
    std::uint16_t bits = 0;
    static BFloat16 nearest(float value);
    [[nodiscard]] float toFloat() const;
};

/// What an element of a resource or variant tensor points to: a variable, a table, a tensor list.
class Payload {
public:
    virtual ~Payload() = default;
    /// For people: "tensor list of 3 float32 tensors".
    [[nodiscard]] virtual std::string describe() const = 0;
};
using PayloadPtr = std::shared_ptr<Payload>;

/// The DataType of an element type. The complex types are added in engine/kernels/core/dispatch.h.
template <typename T> inline constexpr DataType dataTypeOf = DataType::Invalid;
template <> inline constexpr DataType dataTypeOf<float> = DataType::Float32;
template <> inline constexpr DataType dataTypeOf<double> = DataType::Float64;
template <> inline constexpr DataType dataTypeOf<Float16> = DataType::Float16;
template <> inline constexpr DataType dataTypeOf<BFloat16> = DataType::BFloat16;
template <> inline constexpr DataType dataTypeOf<std::int8_t> = DataType::Int8;
template <> inline constexpr DataType dataTypeOf<std::int16_t> = DataType::Int16;
template <> inline constexpr DataType dataTypeOf<std::int32_t> = DataType::Int32;
template <> inline constexpr DataType dataTypeOf<std::int64_t> = DataType::Int64;
template <> inline constexpr DataType dataTypeOf<std::uint8_t> = DataType::UInt8;
template <> inline constexpr DataType dataTypeOf<std::uint16_t> = DataType::UInt16;
template <> inline constexpr DataType dataTypeOf<std::uint32_t> = DataType::UInt32;
template <> inline constexpr DataType dataTypeOf<std::uint64_t> = DataType::UInt64;
template <> inline constexpr DataType dataTypeOf<bool> = DataType::Bool;
template <> inline constexpr DataType dataTypeOf<std::string> = DataType::String;

/// Strings, resources and variants are C++ objects, which must be assigned and never copied as bytes.
bool holdsObjects(DataType type);
/// Bytes per element in memory. Unlike byteSize(), it is not 0 for objects.
std::size_t elementSize(DataType type);
/// Copies `count` elements of any type between ranges that do not overlap.
void copyElements(DataType type, void* to, const void* from, std::int64_t count);

} // namespace jitscope
