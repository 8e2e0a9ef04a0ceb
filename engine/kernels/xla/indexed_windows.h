#pragma once

#include "engine/formats/wire/xla_dimensions.h"
#include "engine/graph/tensors/tensor.h"

namespace jitscope::kernels::xla {

/// The windows of an operand that XlaGather reads and XlaScatter updates. Throws an Error for what does not fit.
class IndexedWindows {
public:
    /// What becomes of a window that sticks out of the operand.
    enum class Outside : std::uint8_t { MovedIn, Dropped };

    IndexedWindows(std::string_view dimensionNumbers, const Dims& operand, const Tensor& indices);

    /// The axes of the operand that a window keeps.
    [[nodiscard]] const Dims& keptAxes() const { return m_keptAxes; }
    /// The axes of the result or the updates that lie inside a window.
    [[nodiscard]] const Dims& windowAxes() const { return m_numbers.window; }
    /// All their axes, with those last.
    [[nodiscard]] Dims axisOrder() const;
    /// The row-major position in the operand of each element of each window, in that order; -1 for those dropped.
    /// There is a size for every axis of the operand.
    [[nodiscard]] Tensor positions(const Dims& sizes, Outside outside) const;

private:
    wire::IndexingDimensions m_numbers;
    Dims m_operand;
    Dims m_keptAxes;
    /// As int64, with the entries of one index along the last axis.
    Tensor m_indices;
};

} // namespace jitscope::kernels::xla
