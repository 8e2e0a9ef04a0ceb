#include "engine/kernels/core/cast.h"

#include "engine/kernels/core/dispatch.h"
#include "engine/kernels/core/parallel.h"
#include "engine/kernels/core/vectorize.h"

#include <algorithm>
#include <array>
#include <limits>

namespace jitscope::kernels {
namespace {

template <typename T> constexpr bool isHalf = std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;

/// C++ leaves a value out of range undefined. TensorFlow gives what x86 does: the lowest integer, cut to the width.
template <typename To, typename From> To truncated(From value) {
    if constexpr (std::is_same_v<To, std::uint64_t>) {
        if (value >= From{0x1p63} && value < From{0x1p64}) {
            return static_cast<To>(value);
        }
    }
    using Signed = std::conditional_t<(sizeof(To) < 4 || std::is_same_v<To, std::int32_t>), std::int32_t, std::int64_t>;
    constexpr auto lowest = static_cast<From>(std::numeric_limits<Signed>::min());
    return static_cast<To>(static_cast<Signed>(value >= lowest && value < -lowest ? value : lowest));
}

template <typename To, typename From> To converted(From value) {
    if constexpr (isHalf<From>) {
        return converted<To>(value.toFloat());
    } else if constexpr (isComplexType<To> && isComplexType<From>) {
        return To(value);
    } else if constexpr (isComplexType<From>) {
        return converted<To>(value.real());
    } else if constexpr (isComplexType<To>) {
        return To(static_cast<typename To::value_type>(value));
    } else if constexpr (isHalf<To>) {
        return To::nearest(static_cast<float>(value));
    } else if constexpr (std::is_integral_v<To> && !std::is_same_v<To, bool> && std::is_floating_point_v<From>) {
        return truncated<To>(value);
    } else {
        return static_cast<To>(value);
    }
}

template <typename To, typename From> void convert(void* to, const void* from, std::int64_t count) {
    std::transform(static_cast<const From*>(from), static_cast<const From*>(from) + count, static_cast<To*>(to),
                   [](From value) { return converted<To>(value); });
}

template <typename To, typename From> void convertVectors(void* to, const void* from, std::int64_t count) {
    vectorized([out = static_cast<To*>(to), in = static_cast<const From*>(from), count] {
#pragma omp simd
        for (std::int64_t i = 0; i < count; ++i) {
            out[i] = converted<To>(in[i]);
        }
    });
}

using Converter = void (*)(void* to, const void* from, std::int64_t count);

/// The pairs that models use most. Null for the others.
Converter directConverter(DataType to, DataType from) {
    using enum DataType;
    struct Entry {
        DataType to;
        DataType from;
        Converter converter;
    };
    static constexpr std::array<Entry, 10> entries{{
        {Float32, Bool, convertVectors<float, std::uint8_t>},
        {Float32, UInt8, convertVectors<float, std::uint8_t>},
        {Float32, Int32, convertVectors<float, std::int32_t>},
        {Int32, Float32, convertVectors<std::int32_t, float>},
        {Float32, Float16, convert<float, jitscope::Float16>},
        {Float16, Float32, convert<jitscope::Float16, float>},
        {Float32, BFloat16, convert<float, jitscope::BFloat16>},
        {BFloat16, Float32, convert<jitscope::BFloat16, float>},
        {Complex64, Complex128, convert<kernels::Complex64, kernels::Complex128>},
        {Complex128, Complex64, convert<kernels::Complex128, kernels::Complex64>},
    }};
    const auto* found = std::ranges::find_if(entries, [&](const Entry& e) { return e.to == to && e.from == from; });
    return found != entries.end() ? found->converter : nullptr;
}

template <typename Body> void dispatchPlain(DataType type, const Body& body) {
    dispatch<float, double, Float16, BFloat16, bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t,
             std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t, Complex64, Complex128>(type, body);
}

/// Going through a type that holds every value needs a loop for each type, not one for each pair.
template <typename Middle>
void convertThrough(DataType toType, void* to, DataType fromType, const void* from, std::int64_t count) {
    Converter read = nullptr;
    Converter write = nullptr;
    dispatchPlain(fromType, [&]<typename T>() { read = convert<Middle, T>; });
    dispatchPlain(toType, [&]<typename T>() { write = convert<T, Middle>; });
    std::array<Middle, 512> block;
    for (std::int64_t done = 0; done < count; done += std::ssize(block)) {
        const std::int64_t length = std::min(std::ssize(block), count - done);
        read(block.data(), static_cast<const std::byte*>(from) + (done * byteSize(fromType)), length);
        write(static_cast<std::byte*>(to) + (done * byteSize(toType)), block.data(), length);
    }
}

} // namespace

void castElements(DataType toType, void* to, DataType fromType, const void* from, std::int64_t count) {
    if (toType == fromType) {
        copyElements(toType, to, from, count);
    } else if (const Converter direct = directConverter(toType, fromType)) {
        direct(to, from, count);
    } else if (isInteger(fromType) && (fromType != DataType::UInt64 || isInteger(toType))) {
        convertThrough<std::int64_t>(toType, to, fromType, from, count);
    } else {
        convertThrough<double>(toType, to, fromType, from, count);
    }
}

Tensor cast(Tensor tensor, DataType type) {
    if (tensor.type() == type) {
        return tensor;
    }
    Tensor result(type, tensor.dims());
    std::byte* out = result.mutableBytes();
    parallelFor(tensor.size(), 1, [&](std::int64_t begin, std::int64_t end) {
        castElements(type, out + (begin * elementSize(type)), tensor.type(),
                     tensor.bytes() + (begin * elementSize(tensor.type())), end - begin);
    });
    return result;
}

DataType wideType(DataType type) {
    switch (type) {
    case DataType::Float16:
    case DataType::BFloat16:
        return DataType::Float32;
    case DataType::Int8:
    case DataType::Int16:
    case DataType::UInt8:
    case DataType::UInt16:
        return DataType::Int32;
    case DataType::UInt32:
        return DataType::Int64;
    default:
        return type;
    }
}

Tensor widened(Tensor tensor) {
    const DataType type = wideType(tensor.type());
    return cast(std::move(tensor), type);
}

Tensor scalarOf(DataType type, double value) {
    Tensor scalar(type, {});
    castElements(type, scalar.mutableBytes(), DataType::Float64, &value, 1);
    return scalar;
}

} // namespace jitscope::kernels
