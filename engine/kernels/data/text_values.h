#pragma once

#include "engine/graph/tensors/tensor.h"

#include <span>
#include <string>

/// Between elements and text.
namespace jitscope::kernels {

/// One element for people. A string is given as it is, without quotes.
std::string elementText(const Tensor& tensor, std::int64_t index);
/// Nested brackets as tf.print writes them, with `edge` entries at each end of an axis, or all when it is negative.
std::string tensorText(const Tensor& tensor, std::int64_t edge);

/// Throws an Error that quotes the first text that is no number of that type.
Tensor parseNumbers(const Tensor& texts, DataType type);
Tensor stringVector(std::span<const std::string> texts);

} // namespace jitscope::kernels
