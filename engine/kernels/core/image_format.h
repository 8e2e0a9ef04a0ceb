#pragma once

#include "engine/graph/geometry/data_format.h"
#include "engine/kernels/core/movement.h"

namespace jitscope::kernels {

/// Kernels compute with the channels last, and convert at their edges.
class ImageFormat : public geometry::DataFormat {
public:
    using DataFormat::DataFormat;
    using DataFormat::toChannelsLast;

    [[nodiscard]] Tensor toChannelsLast(const Tensor& x) const {
        return hasChannelsFirst() ? transpose(x, orderToChannelsLast(x.rank())) : x;
    }
    [[nodiscard]] Tensor fromChannelsLast(Tensor x) const {
        return hasChannelsFirst() ? transpose(x, orderFromChannelsLast(x.rank())) : std::move(x);
    }
};

} // namespace jitscope::kernels
