#pragma once

#include "engine/graph/values/data_type.h"

#include <cstdint>
#include <initializer_list>

namespace jitscope::kernels {

class TypeSet {
public:
    constexpr TypeSet() = default;
    constexpr TypeSet(std::initializer_list<DataType> members) {
        for (const DataType type : members) {
            m_bits |= std::uint64_t{1} << static_cast<unsigned>(type);
        }
    }

    [[nodiscard]] constexpr bool contains(DataType type) const {
        const auto bit = static_cast<unsigned>(type);
        return bit < 64 && (m_bits >> bit & 1U) != 0;
    }
    [[nodiscard]] constexpr bool containsAll(TypeSet other) const { return (other.m_bits & ~m_bits) == 0; }
    constexpr TypeSet operator|(TypeSet other) const {
        other.m_bits |= m_bits;
        return other;
    }
    constexpr TypeSet operator-(TypeSet other) const {
        other.m_bits = m_bits & ~other.m_bits;
        return other;
    }
    constexpr bool operator==(const TypeSet&) const = default;

private:
    std::uint64_t m_bits = 0;
};

namespace types {
constexpr TypeSet float32{DataType::Float32};
constexpr TypeSet floats{DataType::Float16, DataType::BFloat16, DataType::Float32, DataType::Float64};
constexpr TypeSet complexes{DataType::Complex64, DataType::Complex128};
constexpr TypeSet signedIntegers{DataType::Int8, DataType::Int16, DataType::Int32, DataType::Int64};
constexpr TypeSet unsignedIntegers{DataType::UInt8, DataType::UInt16, DataType::UInt32, DataType::UInt64};
constexpr TypeSet indices{DataType::Int32, DataType::Int64};
constexpr TypeSet boolean{DataType::Bool};
constexpr TypeSet string{DataType::String};
constexpr TypeSet handles{DataType::Resource, DataType::Variant};
constexpr TypeSet integers = signedIntegers | unsignedIntegers;
constexpr TypeSet reals = floats | integers;
constexpr TypeSet inexact = floats | complexes;
constexpr TypeSet numbers = reals | complexes;
/// Everything that is plain bytes in memory.
constexpr TypeSet plain = numbers | boolean;
constexpr TypeSet all = plain | string | handles;
} // namespace types

} // namespace jitscope::kernels
