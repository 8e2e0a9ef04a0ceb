#include "engine/graph/tensors/tensor_elements.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace jitscope {
namespace {

/// Drops the low bits, rounding a tie to the even neighbour.
std::uint32_t roundedShift(std::uint32_t bits, unsigned dropped) {
    return (bits + (1U << (dropped - 1)) - 1 + (bits >> dropped & 1U)) >> dropped;
}

constexpr std::uint32_t halfExponentOffset = (127U - 15U) << 23U;
constexpr std::uint32_t halfInfinity = 0x7C00;
constexpr std::uint32_t halfNan = 0x7E00;

} // namespace

Float16 Float16::nearest(float value) {
    const float magnitude = std::abs(value);
    std::uint32_t rounded = halfNan;
    if (magnitude < 0x1p-14F) {
        rounded = static_cast<std::uint32_t>(std::lrint(magnitude * 0x1p24F));
    } else if (!std::isnan(value)) {
        rounded =
            std::min(halfInfinity, roundedShift(std::bit_cast<std::uint32_t>(magnitude) - halfExponentOffset, 13));
    }
    return {static_cast<std::uint16_t>(rounded | (std::signbit(value) ? 0x8000U : 0U))};
}

float Float16::toFloat() const {
    const std::uint32_t rest = bits & 0x7FFFU;
    float magnitude = std::bit_cast<float>((rest << 13U) + halfExponentOffset);
    if (rest < 0x400) {
        magnitude = static_cast<float>(rest) * 0x1p-24F;
    } else if (rest >= halfInfinity) {
        magnitude = std::bit_cast<float>(rest << 13U | 0x7F800000U);
    }
    return (bits & 0x8000U) != 0 ? -magnitude : magnitude;
}

BFloat16 BFloat16::nearest(float value) {
    const auto all = std::bit_cast<std::uint32_t>(value);
    return {static_cast<std::uint16_t>(std::isnan(value) ? all >> 16U | 0x40U : roundedShift(all, 16))};
}

float BFloat16::toFloat() const { return std::bit_cast<float>(static_cast<std::uint32_t>(bits) << 16U); }

bool holdsObjects(DataType type) {
    return type == DataType::String || type == DataType::Resource || type == DataType::Variant;
}

std::size_t elementSize(DataType type) {
    if (!holdsObjects(type)) {
        return byteSize(type);
    }
    return type == DataType::String ? sizeof(std::string) : sizeof(PayloadPtr);
}

void copyElements(DataType type, void* to, const void* from, std::int64_t count) {
    if (type == DataType::String) {
        std::copy_n(static_cast<const std::string*>(from), count, static_cast<std::string*>(to));
    } else if (holdsObjects(type)) {
        std::copy_n(static_cast<const PayloadPtr*>(from), count, static_cast<PayloadPtr*>(to));
    } else if (count > 0) {
        std::memcpy(to, from, static_cast<std::size_t>(count) * byteSize(type));
    }
}

} // namespace jitscope
