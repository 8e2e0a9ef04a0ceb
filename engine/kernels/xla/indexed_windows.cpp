#include "engine/kernels/xla/indexed_windows.h"

#include "engine/kernels/core/cast.h"
#include "engine/kernels/core/checks.h"
#include "engine/kernels/core/movement.h"
#include "engine/kernels/core/strided_walk.h"
#include "engine/kernels/xla/axes.h"

#include <algorithm>

namespace jitscope::kernels::xla {

IndexedWindows::IndexedWindows(std::string_view dimensionNumbers, const Dims& operand, const Tensor& indices)
    : m_numbers(wire::IndexingDimensions::read(dimensionNumbers)), m_operand(operand),
      m_keptAxes(otherAxes(m_numbers.collapsed + m_numbers.operandBatch, operand.rank())) {
    const Dims entryAxis{m_numbers.entryAxis};
    const Tensor full = entryAxis[0] == indices.rank() ? indices.reshaped(indices.dims() + Dims{1}) : indices;
    m_indices = cast(transpose(full, otherAxes(entryAxis, full.rank()) + entryAxis), DataType::Int64);
    otherAxes(m_numbers.indexed + m_numbers.operandBatch, operand.rank());
    otherAxes(m_numbers.indexBatch + entryAxis, full.rank());
    require(m_indices.dims().back() == m_numbers.indexed.rank() && m_keptAxes.rank() == windowAxes().rank() &&
                sizesOf(operand, m_numbers.operandBatch) == sizesOf(full.dims(), m_numbers.indexBatch),
            "dimension_numbers does not fit an operand of the shape ", operand, " and indices of the shape ",
            indices.dims());
}

Dims IndexedWindows::axisOrder() const {
    return otherAxes(windowAxes(), m_indices.rank() - 1 + windowAxes().rank()) + windowAxes();
}

Tensor IndexedWindows::positions(const Dims& sizes, Outside outside) const {
    require(std::ranges::equal(sizes, m_operand, std::less_equal()) &&
                sizes.count() == sizesOf(sizes, m_keptAxes).count(),
            "a window of the sizes ", sizes, " does not fit the shape ", m_operand);
    const Dims batch = m_indices.dims().slice(0, m_indices.rank() - 1);
    Tensor result(DataType::Int64, batch + sizesOf(sizes, m_keptAxes));
    if (result.empty()) {
        return result;
    }
    const Dims strides = m_operand.strides();
    StridedBox<1> windows{batch, {Dims::filled(batch.rank(), 0)}};
    for (int i = 0; i < m_numbers.indexBatch.rank(); ++i) {
        const std::int64_t axis = m_numbers.indexBatch[i];
        windows.strides[0][static_cast<int>(axis > m_numbers.entryAxis ? axis - 1 : axis)] =
            strides[static_cast<int>(m_numbers.operandBatch[i])];
    }
    const StridedBox<1> within = StridedBox<1>{sizes, {strides}}.merged(1);
    const std::int64_t windowSize = sizes.count();
    const auto* entry = m_indices.data<std::int64_t>();
    auto* out = result.mutableData<std::int64_t>();
    StridedWalk<1> window(windows, 0);
    for (std::int64_t left = batch.count(); left > 0; --left, window.advance()) {
        std::int64_t corner = window.offset(0);
        bool isDropped = false;
        for (const std::int64_t indexed : m_numbers.indexed) {
            const auto axis = static_cast<int>(indexed);
            const std::int64_t start = std::clamp<std::int64_t>(*entry, 0, m_operand[axis] - sizes[axis]);
            isDropped = isDropped || (start != *entry && outside == Outside::Dropped);
            corner += start * strides[axis];
            ++entry;
        }
        StridedWalk<1> element(within, 0);
        for (std::int64_t i = 0; i < windowSize; ++i, element.advance()) {
            *out++ = isDropped ? -1 : corner + element.offset(0);
        }
    }
    return result;
}

} // namespace jitscope::kernels::xla
