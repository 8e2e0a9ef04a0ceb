#pragma once

#include "engine/graph/values/shape.h"

#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>

namespace jitscope {

/// The sizes of a tensor that exists, or any other short list of integers with one entry for each axis. It never
/// allocates. Growing past maxRank, or naming an axis that is not there, throws an Error.
class Dims {
public:
    static constexpr int maxRank = 12;

    Dims() = default;
    Dims(std::initializer_list<std::int64_t> sizes);
    explicit Dims(std::span<const std::int64_t> sizes);
    static Dims filled(int rank, std::int64_t value);

    [[nodiscard]] int rank() const { return m_rank; }
    std::int64_t& operator[](int axis) { return m_sizes[checked(axis)]; }
    std::int64_t operator[](int axis) const { return m_sizes[checked(axis)]; }
    [[nodiscard]] std::int64_t back() const { return (*this)[m_rank - 1]; }
    [[nodiscard]] const std::int64_t* begin() const { return m_sizes.data(); }
    [[nodiscard]] const std::int64_t* end() const { return m_sizes.data() + m_rank; }

    void append(std::int64_t size) { insert(m_rank, size); }
    void insert(int axis, std::int64_t size);
    void erase(int axis);
    /// The axes from `first` up to `last`, or to the end.
    [[nodiscard]] Dims slice(int first, int last) const;
    [[nodiscard]] Dims slice(int first) const { return slice(first, m_rank); }
    /// A copy with one size changed.
    [[nodiscard]] Dims with(int axis, std::int64_t size) const;
    /// The axes of this, then those of `other`.
    Dims operator+(const Dims& other) const;

    /// The product of the sizes. Throws when one is negative or the product is too large to be a tensor's.
    [[nodiscard]] std::int64_t count() const;
    /// How many elements apart the neighbours along each axis lie in row-major order.
    [[nodiscard]] Dims strides() const;
    [[nodiscard]] Shape toShape() const;
    /// Whether a static shape, which may be partly unknown, allows these sizes.
    [[nodiscard]] bool fits(const Shape& shape) const;
    /// "[2,3]"
    [[nodiscard]] std::string toString() const;
    bool operator==(const Dims& other) const;

private:
    [[nodiscard]] std::size_t checked(int axis) const {
        if (axis < 0 || axis >= m_rank) {
            throwNoSuchAxis(axis);
        }
        return static_cast<std::size_t>(axis);
    }
    [[noreturn]] void throwNoSuchAxis(int axis) const;

    std::array<std::int64_t, maxRank> m_sizes{};
    int m_rank = 0;
};

} // namespace jitscope
