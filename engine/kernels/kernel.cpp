#include "engine/kernels/kernel.h"

#include <utility>

namespace jitscope::kernels {

const Tensor& Context::input(int index) const {
    require(index >= 0 && index < inputCount(), "the node has no input ", index);
    const Tensor& tensor = inputs[static_cast<std::size_t>(index)];
    require(static_cast<bool>(tensor), "input ", index, " has no value");
    return tensor;
}

const Tensor& Context::input(int index, int rank) const {
    const Tensor& tensor = input(index);
    require(tensor.rank() == rank, "input ", index, " must have rank ", rank, ", but has the shape ", tensor.dims());
    return tensor;
}

Tensor Context::take(int index) const {
    static_cast<void>(input(index));
    return std::exchange(inputs[static_cast<std::size_t>(index)], {});
}

void Context::setOutput(int index, Tensor value) const {
    require(index >= 0 && index < outputCount(), "the node has no output ", index);
    outputs[static_cast<std::size_t>(index)] = std::move(value);
}

Tensor& Context::allocate(int index, DataType type, const Dims& dims) const {
    setOutput(index, Tensor(type, dims));
    return outputs[static_cast<std::size_t>(index)];
}

} // namespace jitscope::kernels
