#include "engine/kernels/data/distributions.h"

#include "engine/kernels/core/cast.h"
#include "engine/kernels/core/checks.h"
#include "engine/kernels/core/indexing.h"
#include "engine/kernels/core/parallel.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

namespace jitscope::kernels {
namespace {

/// Random bits under a fixed exponent give a number in [1, 2).
template <typename T> T unitValue(RandomWords& words) {
    if constexpr (std::is_same_v<T, float>) {
        return std::bit_cast<float>((words.next() & 0x7FFFFFU) | 0x3F800000U) - 1;
    } else {
        const std::uint32_t high = (words.next() & 0xFFFFFU) | 0x3FF00000U;
        return std::bit_cast<double>(Philox::joined(words.next(), high)) - 1;
    }
}

/// The Box-Muller transform.
template <typename T> std::array<T, 2> normalPair(RandomWords& words) {
    const T radius = std::sqrt(-2 * std::log(std::max(unitValue<T>(words), T(1e-7))));
    const auto angle = static_cast<T>(2 * std::numbers::pi * unitValue<T>(words));
    return {std::sin(angle) * radius, std::cos(angle) * radius};
}

/// As many elements as one block has bits for.
template <typename T> using Group = std::array<T, sizeof(Philox::Block) / sizeof(T)>;

/// `fill` makes a group from the words that start `blocksPerGroup` blocks after those of the one before.
template <typename T, typename Fill>
Tensor fillGroups(Philox stream, const Dims& dims, std::uint64_t blocksPerGroup, const Fill& fill) {
    constexpr auto groupSize = std::int64_t(Group<T>().size());
    constexpr int cost = 200;
    Tensor result(dataTypeOf<T>, dims);
    T* const out = result.mutableData<T>();
    const std::int64_t size = result.size();
    parallelFor((size + groupSize - 1) / groupSize, cost, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t i = begin; i < end; ++i) {
            RandomWords words(stream.skipped(std::uint64_t(i) * blocksPerGroup));
            Group<T> group{};
            fill(words, group);
            std::copy_n(group.begin(), std::min(groupSize, size - i * groupSize), out + i * groupSize);
        }
    });
    return result;
}

template <typename T, typename Draw> Tensor fillEach(Philox stream, const Dims& dims, const Draw& draw) {
    return fillGroups<T>(stream, dims, 1, [&](RandomWords& words, Group<T>& group) {
        std::ranges::generate(group, [&] { return draw(words); });
    });
}

template <typename T> Tensor normalBelow(T bound, Philox stream, const Dims& dims, std::uint64_t blocksPerGroup) {
    return fillGroups<T>(stream, dims, blocksPerGroup, [=](RandomWords& words, Group<T>& group) {
        for (std::size_t filled = 0; filled < group.size();) {
            for (const T value : normalPair<T>(words)) {
                if (std::abs(value) < bound && filled < group.size()) {
                    group[filled++] = value;
                }
            }
        }
    });
}

} // namespace

Tensor uniformTensor(Philox stream, DataType type, const Dims& dims) {
    if (type == DataType::Float64) {
        return fillEach<double>(stream, dims, [](RandomWords& words) { return unitValue<double>(words); });
    }
    const std::uint32_t mantissaBits = type == DataType::Float16 ? 10 : (type == DataType::BFloat16 ? 7 : 23);
    const std::uint32_t steps = 1U << mantissaBits;
    const float step = 1 / float(steps);
    const auto draw = [=](RandomWords& words) { return float(words.next() & (steps - 1)) * step; };
    return cast(fillEach<float>(stream, dims, draw), type);
}

Tensor normalTensor(Philox stream, DataType type, const Dims& dims) {
    return type == DataType::Float64 ? normalBelow(HUGE_VAL, stream, dims, 1)
                                     : cast(normalBelow(HUGE_VALF, stream, dims, 1), type);
}

Tensor truncatedNormalTensor(Philox stream, DataType type, const Dims& dims) {
    return type == DataType::Float64 ? normalBelow(2.0, stream, dims, blocksPerElement / 2)
                                     : cast(normalBelow(2.0F, stream, dims, blocksPerElement), type);
}

Tensor integerTensor(Philox stream, DataType type, const Dims& dims, std::int64_t low, std::uint64_t range) {
    const auto inRange = [=](std::uint64_t bits) { return std::uint64_t(low) + (range == 0 ? bits : bits % range); };
    if (byteSize(type) == sizeof(std::uint32_t)) {
        const auto draw = [&](RandomWords& words) { return static_cast<std::uint32_t>(inRange(words.next())); };
        return fillEach<std::uint32_t>(stream, dims, draw).reinterpreted(type, dims);
    }
    const auto draw = [&](RandomWords& words) {
        const std::uint32_t first = words.next();
        return inRange(Philox::joined(first, words.next()));
    };
    return fillEach<std::uint64_t>(stream, dims, draw).reinterpreted(type, dims);
}

Tensor sampleClasses(Philox stream, const Tensor& logits, std::int64_t count) {
    requireRank(logits, 2, "logits");
    require(logits.dim(1) > 0, "there must be at least one class");
    const Tensor wide = cast(logits, DataType::Float64);
    Tensor samples(DataType::Int64, {logits.dim(0), count});
    std::int64_t* out = samples.mutableData<std::int64_t>();
    RandomWords words(stream);
    std::vector<double> totals;
    for (std::int64_t row = 0; row < logits.dim(0) && count > 0; ++row) {
        const std::span values(wide.data<double>() + row * logits.dim(1), std::size_t(logits.dim(1)));
        double largest = -HUGE_VAL;
        for (const double value : values) {
            largest = std::isfinite(value) ? std::max(largest, value) : largest;
        }
        totals.clear();
        double total = 0;
        for (const double value : values) {
            totals.push_back(total += std::isfinite(value) ? std::exp(value - largest) : 0);
        }
        out = std::generate_n(out, count, [&] {
            return std::ranges::upper_bound(totals, unitValue<double>(words) * total) - totals.begin();
        });
    }
    return samples;
}

Tensor shuffled(Philox stream, const Tensor& x) {
    if (x.size() <= 1) {
        return x;
    }
    Tensor order(DataType::Int64, {x.dim(0)});
    const std::span rows = order.mutableValues<std::int64_t>();
    std::iota(rows.begin(), rows.end(), 0);
    RandomWords words(stream);
    for (std::size_t i = 0; i + 1 < rows.size(); ++i) {
        std::swap(rows[i], rows[i + words.next() % (rows.size() - i)]);
    }
    return gather(x, order);
}

} // namespace jitscope::kernels
