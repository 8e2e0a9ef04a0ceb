#pragma once

#include "engine/graph/tensors/tensor.h"
#include "engine/kernels/data/philox.h"

/// Tensors of random numbers. Each takes the same words of the stream for the same elements as TensorFlow does.
namespace jitscope::kernels {

/// How many blocks a stateful op sets aside for each element, whether it uses them or not.
inline constexpr std::uint64_t blocksPerElement = 256;

/// In [0, 1).
Tensor uniformTensor(Philox stream, DataType type, const Dims& dims);
Tensor normalTensor(Philox stream, DataType type, const Dims& dims);
/// Within two standard deviations.
Tensor truncatedNormalTensor(Philox stream, DataType type, const Dims& dims);
/// Of a 32-bit or 64-bit type: `low` plus a number below `range`, or any number when `range` is 0.
Tensor integerTensor(Philox stream, DataType type, const Dims& dims, std::int64_t low, std::uint64_t range);
/// `count` draws for each parameter, as float64 [count, parameters].
Tensor gammaTensor(Philox stream, const Tensor& alphas, std::int64_t count);
Tensor poissonTensor(Philox stream, const Tensor& rates, std::int64_t count);
/// `count` classes for each row of unnormalised log probabilities.
Tensor sampleClasses(Philox stream, const Tensor& logits, std::int64_t count);
/// Along the first axis.
Tensor shuffled(Philox stream, const Tensor& x);

} // namespace jitscope::kernels
