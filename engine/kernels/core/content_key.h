#pragma once

#include "engine/graph/tensors/tensor.h"

namespace jitscope::kernels {

/// Equal for two tensors only if they have the same elements, so that what was derived from one can be kept.
struct ContentKey {
    ContentKey() = default;
    explicit ContentKey(const Tensor& tensor)
        : stamp(tensor.contentStamp()), start(reinterpret_cast<std::uintptr_t>(tensor.bytes())), size(tensor.size()) {}

    auto operator<=>(const ContentKey&) const = default;

    std::uint64_t stamp = 0;
    std::uintptr_t start = 0;
    std::int64_t size = 0;
};

} // namespace jitscope::kernels
