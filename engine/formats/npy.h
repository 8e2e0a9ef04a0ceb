#pragma once

#include "engine/graph/basics/job.h"
#include "engine/graph/tensors/tensor.h"

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

/// NumPy's array files. Reading accepts either byte order and Fortran order, and never runs a pickle.
namespace jitscope {

/// Byte strings ("S") and Unicode strings ("U", as UTF-8) become strings without their padding, and Python's strings
/// ("O") are kept whole. Throws a File error that starts with `source`.
Tensor parseNpy(std::string_view bytes, const std::filesystem::path& source);
/// NumPy has no bfloat16, so that is written as float32. Strings are "S", or "O" if one ends in a zero byte. Throws a
/// Model error for resources and variants.
std::string toNpy(const Tensor& tensor);

bool isNpy(std::string_view bytes);
bool isNpz(std::string_view bytes);
/// The arrays of an archive, compressed or not, by name.
std::map<std::string, Tensor> readNpz(const std::filesystem::path& path, const Job& job = {});

} // namespace jitscope
