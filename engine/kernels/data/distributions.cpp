#include "engine/kernels/data/distributions.h"

#include "engine/kernels/core/cast.h"
#include "engine/kernels/core/checks.h"
#include "engine/kernels/core/indexing.h"
#include "engine/kernels/core/parallel.h"
#include "engine/kernels/core/special_functions.h"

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

/// Hands out the numbers of one block at a time, last first, as TensorFlow's rejection samplers do.
template <typename T> class Draws {
public:
    Draws(RandomWords& words, bool areNormal) : m_words(words), m_areNormal(areNormal) {}

    T next() {
        if (m_left == 0) {
            for (m_left = 0; m_left < m_group.size(); m_left += 2) {
                std::ranges::copy(m_areNormal ? normalPair<T>(m_words)
                                              : std::array{unitValue<T>(m_words), unitValue<T>(m_words)},
                                  &m_group[m_left]);
            }
        }
        return m_group[--m_left];
    }

private:
    RandomWords& m_words;
    bool m_areNormal;
    Group<T> m_group{};
    std::size_t m_left = 0;
};

/// Marsaglia and Tsang, "A simple method for generating gamma variables" (2000).
double drawGamma(RandomWords& words, double alpha) {
    Draws<double> uniform(words, false);
    Draws<double> normal(words, true);
    if (std::abs(alpha - 1) < 1e-15) {
        return -std::log(1 - uniform.next());
    }
    const double d = alpha + (alpha < 1 ? 2.0 / 3 : -1.0 / 3);
    // No draw would ever be accepted for the others.
    while (d > 0 && std::isfinite(d)) {
        const double x = normal.next();
        const double v = std::pow(1 + (x / (3 * std::sqrt(d))), 3);
        if (v > 0 && std::log(uniform.next()) < (x * x / 2) + (d * (1 - v + std::log(v)))) {
            return d * v * (alpha < 1 ? std::pow(uniform.next(), 1 / alpha) : 1);
        }
    }
    return d > 0 ? d : NAN;
}

/// By multiplying uniform numbers for a low rate, else as in Hörmann, "The transformed rejection method for generating
/// Poisson random variables" (1993).
double drawPoisson(RandomWords& words, double rate) {
    Draws<double> uniform(words, false);
    if (std::isnan(rate) || rate == HUGE_VAL) {
        return rate;
    }
    if (rate < 10) {
        int count = 0;
        for (double product = uniform.next(); product > std::exp(-rate); ++count) {
            product *= uniform.next();
        }
        return count;
    }
    const double b = 0.931 + (2.53 * std::sqrt(rate));
    const double a = -0.059 + (0.02483 * b);
    while (true) {
        const double u = uniform.next() - 0.5;
        const double v = uniform.next();
        const double margin = 0.5 - std::abs(u);
        const double count = std::floor((((2 * a / margin) + b) * u) + rate + 0.43);
        if (margin >= 0.07 && v <= 0.9277 - (3.6224 / (b - 2))) {
            return count;
        }
        const double envelope = (1.1239 + (1.1328 / (b - 3.4))) / ((a / (margin * margin)) + b);
        if (count >= 0 && (margin >= 0.013 || v <= margin) &&
            std::log(v * envelope) <= (count * std::log(rate)) - rate - math::lgamma(count + 1)) {
            return count;
        }
    }
}

/// Each draw has blocks of its own, and those for one parameter follow each other.
Tensor drawForEach(Philox stream, const Tensor& parameters, std::int64_t count, double (*draw)(RandomWords&, double)) {
    const Tensor wide = cast(parameters, DataType::Float64);
    Tensor result(DataType::Float64, {count, wide.size()});
    auto* const out = result.mutableData<double>();
    parallelFor(result.size(), 500, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t i = begin; i < end; ++i) {
            RandomWords words(stream.skipped(std::uint64_t(i) * blocksPerElement));
            out[(i % count * wide.size()) + (i / count)] = draw(words, wide.data<double>()[i / count]);
        }
    });
    return result;
}

} // namespace

Tensor gammaTensor(Philox stream, const Tensor& alphas, std::int64_t count) {
    return drawForEach(stream, alphas, count, drawGamma);
}

Tensor poissonTensor(Philox stream, const Tensor& rates, std::int64_t count) {
    return drawForEach(stream, rates, count, drawPoisson);
}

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
