#pragma once

#include "engine/graph/tensors/tensor.h"

#include <optional>
#include <string>
#include <string_view>

/// NumPy's arrays of Python strings. TensorFlow gives its strings in this form, and it is the only one that keeps zero
/// bytes at their ends.
namespace jitscope {

/// Picks the strings out of the pickle, and runs nothing that it names. Nothing if it holds anything else or is
/// damaged.
std::optional<Tensor> readPickledStrings(std::string_view pickle, const Dims& dims);
std::string pickleStrings(const Tensor& strings);

} // namespace jitscope
