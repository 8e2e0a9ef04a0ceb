#pragma once

#include "engine/graph/basics/ids.h"
#include "engine/graph/tensors/tensor_dims.h"

#include <optional>

namespace jitscope::jit {

using ValueId = Id<struct ValueTag>;

/// A way to read a value's row-major elements. Reshapes, transposes, slices and broadcasts only change this, so they
/// cost nothing. The stride of an axis of size 1 is always 0. Of a value with no fixed sizes, only `value` counts.
struct Operand {
    ValueId value;
    Dims dims;
    Dims strides;
    std::int64_t offset = 0;

    static Operand whole(ValueId value, const Dims& dims);

    [[nodiscard]] int rank() const { return dims.rank(); }
    [[nodiscard]] bool isRowMajor() const { return strides == whole(value, dims).strides; }
    /// Whether it repeats one element.
    [[nodiscard]] bool isUniform() const { return strides == Dims::filled(rank(), 0); }

    /// These throw an Error for arguments that do not fit.
    [[nodiscard]] Operand broadcastTo(const Dims& target) const;
    [[nodiscard]] Operand permuted(const Dims& order) const;
    [[nodiscard]] Operand sliced(int axis, std::int64_t first, std::int64_t count) const;
    /// Nothing when no strides can give those sizes.
    [[nodiscard]] std::optional<Operand> reshaped(const Dims& target) const;
    [[nodiscard]] Operand normalized() const;
};

} // namespace jitscope::jit
