#pragma once

#include "engine/graph/tensors/tensor_dims.h"

#include <string_view>

/// The messages that the Xla ops hold as `dimension_numbers`. Reading throws an Error for one that is damaged, and
/// does not check the axes against any tensor.
namespace jitscope::wire {

struct DotDimensions {
    struct Side {
        Dims summed;
        Dims batch;
    };
    Side left;
    Side right;

    static DotDimensions read(std::string_view message);
};

/// Each member lists the axes of one tensor in the order of Conv2D's defaults: NHWC, HWIO and NHWC.
struct ConvolutionDimensions {
    Dims input;
    Dims filter;
    Dims output;

    static ConvolutionDimensions read(std::string_view message);
};

/// Of a gather or a scatter, whose messages are numbered alike.
struct IndexingDimensions {
    /// The axes of the gathered result, or of the updates, that lie inside one window.
    Dims window;
    /// The axes of the operand that a window has no axis for.
    Dims collapsed;
    /// The axis of the operand for each entry of an index.
    Dims indexed;
    /// The axis of the indices that holds those entries. It may be one past the last.
    std::int64_t entryAxis = 0;
    /// Axes that the operand and the indices share.
    Dims operandBatch;
    Dims indexBatch;

    static IndexingDimensions read(std::string_view message);
};

} // namespace jitscope::wire
