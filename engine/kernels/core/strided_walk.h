#pragma once

#include "engine/graph/tensors/tensor_dims.h"

#include <array>
#include <cstddef>

namespace jitscope::kernels {

/// A box that N operands each step through with strides of their own.
template <std::size_t N> struct StridedBox {
    Dims sizes;
    std::array<Dims, N> strides;

    /// The same walk with as few axes as possible, and at least `minimumRank`.
    [[nodiscard]] StridedBox merged(int minimumRank) const {
        StridedBox result;
        for (int axis = 0; axis < sizes.rank(); ++axis) {
            if (sizes[axis] == 1) {
                continue;
            }
            const int last = result.sizes.rank() - 1;
            bool continues = last >= 0;
            for (std::size_t k = 0; k < N && continues; ++k) {
                continues = result.strides[k][last] == strides[k][axis] * sizes[axis];
            }
            const std::int64_t outer = continues ? result.sizes[last] : 1;
            if (continues) {
                result.erase(last);
            }
            result.sizes.append(outer * sizes[axis]);
            for (std::size_t k = 0; k < N; ++k) {
                result.strides[k].append(strides[k][axis]);
            }
        }
        while (result.sizes.rank() < minimumRank) {
            result.sizes.insert(0, 1);
            for (Dims& steps : result.strides) {
                steps.insert(0, 0);
            }
        }
        return result;
    }

    void erase(int axis) {
        sizes.erase(axis);
        for (Dims& steps : strides) {
            steps.erase(axis);
        }
    }
};

/// Visits the positions of a box that is not empty in row-major order, keeping the offset of each operand.
template <std::size_t N> class StridedWalk {
public:
    StridedWalk(const StridedBox<N>& box, std::int64_t start) : m_box(box), m_position(box.sizes) {
        for (int axis = box.sizes.rank() - 1; axis >= 0; --axis) {
            m_position[axis] = start % box.sizes[axis];
            start /= box.sizes[axis];
            move(axis, m_position[axis]);
        }
    }

    [[nodiscard]] std::int64_t offset(std::size_t operand) const { return m_offsets[operand]; }
    [[nodiscard]] const Dims& position() const { return m_position; }

    void advance() {
        for (int axis = m_box.sizes.rank() - 1; axis >= 0; --axis) {
            if (++m_position[axis] < m_box.sizes[axis]) {
                move(axis, 1);
                return;
            }
            move(axis, 1 - m_position[axis]);
            m_position[axis] = 0;
        }
    }

private:
    void move(int axis, std::int64_t steps) {
        for (std::size_t k = 0; k < N; ++k) {
            m_offsets[k] += steps * m_box.strides[k].begin()[axis];
        }
    }

    const StridedBox<N>& m_box;
    Dims m_position;
    std::array<std::int64_t, N> m_offsets{};
};

} // namespace jitscope::kernels
