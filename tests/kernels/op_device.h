#pragma once

#include "engine/runtime/executable.h"
#include "tests/kernels/op_case.h"

namespace jitscope::test {

struct DeviceRun {
    /// The last values of the expected tensors.
    std::vector<Tensor> results;
    /// While this lives, another run finds the loops that were compiled for this one.
    std::shared_ptr<const void> code;
};

/// Places every op of the case on the device, and runs its steps. Nothing falls back to another device: what this one
/// cannot run throws.
DeviceRun runOnDevice(const std::string& device, const OpCase& opCase, runtime::Observer* observer = nullptr);

} // namespace jitscope::test
