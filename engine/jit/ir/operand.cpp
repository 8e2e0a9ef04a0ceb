#include "engine/jit/ir/operand.h"

#include "engine/graph/geometry/broadcasting.h"
#include "engine/graph/geometry/checks.h"

namespace jitscope::jit {

using geometry::require;

Operand Operand::whole(ValueId value, const Dims& dims) {
    return Operand{.value = value, .dims = dims, .strides = dims.strides()}.normalized();
}

Operand Operand::normalized() const {
    Operand result = *this;
    for (int axis = 0; axis < rank(); ++axis) {
        result.strides[axis] = dims[axis] == 1 ? 0 : strides[axis];
    }
    return result;
}

Operand Operand::broadcastTo(const Dims& target) const {
    require(geometry::broadcastDims(dims, target) == target, "cannot broadcast ", dims, " to ", target);
    return {value, target, Dims::filled(target.rank() - rank(), 0) + strides, offset};
}

Operand Operand::permuted(const Dims& order) const {
    Operand result{.value = value, .offset = offset};
    Dims uses = Dims::filled(order.rank(), 0);
    for (const std::int64_t entry : order) {
        require(order.rank() == rank() && entry >= 0 && entry < rank(), order, " is no permutation");
        const auto axis = static_cast<int>(entry);
        require(++uses[axis] == 1, order, " is no permutation");
        result.dims.append(dims[axis]);
        result.strides.append(strides[axis]);
    }
    require(result.rank() == rank(), order, " is no permutation");
    return result;
}

Operand Operand::sliced(int axis, std::int64_t first, std::int64_t count) const {
    require(first >= 0 && count > 0 && count <= dims[axis] - first, "the slice is empty or outside ", dims);
    return Operand{value, dims.with(axis, count), strides, offset + first * strides[axis]}.normalized();
}

std::optional<Operand> Operand::reshaped(const Dims& target) const {
    require(target.count() == dims.count(), "cannot reshape ", dims, " to ", target);
    Operand result{value, target, Dims::filled(target.rank(), 0), offset};
    // From the last axis on, each new size is cut from a run of old axes that lie evenly in memory.
    std::int64_t available = 1;
    std::int64_t step = 0;
    int next = rank() - 1;
    for (int axis = target.rank() - 1; axis >= 0; --axis) {
        for (; available % target[axis] != 0; --next) {
            if (available == 1) {
                step = strides[next];
            } else if (dims[next] != 1 && strides[next] != step * available) {
                return std::nullopt;
            }
            available *= dims[next];
        }
        result.strides[axis] = step;
        step *= target[axis];
        available /= target[axis];
    }
    return result.normalized();
}

} // namespace jitscope::jit
