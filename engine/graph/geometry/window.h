#pragma once

#include "engine/graph/graph.h"
#include "engine/graph/tensors/tensor_dims.h"

#include <string_view>

namespace jitscope::geometry {

/// A window along one axis. A negative member is unknown.
struct Slide {
    std::int64_t size;
    std::int64_t kernel;
    std::int64_t stride;
    std::int64_t dilation;

    /// How many places it takes with this padding. Negative when that is unknown, or the window is too large.
    [[nodiscard]] std::int64_t places(std::int64_t before, std::int64_t after) const;
    /// The same for SAME padding.
    [[nodiscard]] std::int64_t samePlaces() const;
    /// What SAME adds to both ends together. All members must be known.
    [[nodiscard]] std::int64_t samePadding() const;
};

/// How a filter or a pool slides over images of the shape [batch, spatial axes..., channels]. All other members have
/// an entry for each spatial axis.
struct Window {
    Dims input;
    Dims kernel;
    Dims strides;
    Dims dilations;
    Dims before;
    Dims after;
    Dims output;

    /// Takes the padding from the node. `strides` and `dilations` are as the node has them, with an entry for every
    /// axis; no dilations means none.
    static Window of(const Node& node, const Dims& input, const Dims& kernel, const Dims& strides,
                     const Dims& dilations);

    /// A matrix product is a convolution with a kernel of one pixel.
    static Window ofProduct(std::int64_t rows, std::int64_t depth);

    [[nodiscard]] std::int64_t batch() const { return input[0]; }
    [[nodiscard]] std::int64_t channels() const { return input.back(); }
    [[nodiscard]] Dims outputDims(std::int64_t depth) const { return Dims{batch()} + output + Dims{depth}; }
    [[nodiscard]] bool isPadded() const;
    bool operator==(const Window&) const = default;
};

/// The spatial entries of a list with one for every axis. The other two must be 1.
Dims spatialEntries(const Node& node, const Dims& list, int rank, std::string_view what);

} // namespace jitscope::geometry
