#pragma once

#include "tests/kernels/op_case.h"

namespace jitscope::test {

/// Places every op of the case on the device, runs its steps, and returns the last values of the expected tensors.
/// Nothing falls back to another device: what this one cannot run throws.
std::vector<Tensor> runOnDevice(const std::string& device, const OpCase& opCase);

} // namespace jitscope::test
