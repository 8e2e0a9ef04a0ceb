#pragma once

#include "engine/graph/graph.h"
#include "engine/graph/tensors/tensor.h"

namespace jitscope::kernels {

/// A node's `data_format`. Kernels compute with the channels last, and convert at their edges.
class DataFormat {
public:
    explicit DataFormat(const Node& node);

    [[nodiscard]] bool hasChannelsFirst() const { return m_hasChannelsFirst; }
    /// Of a shape, or of any list with an entry for each axis.
    [[nodiscard]] Dims toChannelsLast(const Dims& dims) const;
    [[nodiscard]] Tensor toChannelsLast(const Tensor& x) const;
    [[nodiscard]] Tensor fromChannelsLast(Tensor x) const;

private:
    bool m_hasChannelsFirst;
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

    [[nodiscard]] std::int64_t batch() const { return input[0]; }
    [[nodiscard]] std::int64_t channels() const { return input.back(); }
    [[nodiscard]] Dims outputDims(std::int64_t depth) const { return Dims{batch()} + output + Dims{depth}; }
    /// oneDNN computes offsets in 32 bits, and takes no empty tensors.
    [[nodiscard]] bool suitsOneDnn() const;
    bool operator==(const Window&) const = default;
};

/// The spatial entries of a list with one for every axis. The other two must be 1.
Dims spatialEntries(const Node& node, const Dims& list, int rank, std::string_view what);

/// For each output position and each tap of the kernel, the pixel under it, counted through the whole batch. Padding
/// is the number after the last pixel.
Tensor patchPixels(const Window& window);
/// [positions, taps, channels], with the scalar `padding`, or zeros, outside the images.
Tensor extractPatches(const Window& window, const Tensor& images, const Tensor& padding = {});
/// The transpose of extractPatches(): adds each entry to the pixel that it stands for.
Tensor sumPatches(const Window& window, const Tensor& patches);

} // namespace jitscope::kernels
