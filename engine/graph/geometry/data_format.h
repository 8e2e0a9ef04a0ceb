#pragma once

#include "engine/graph/graph.h"
#include "engine/graph/tensors/tensor_dims.h"

namespace jitscope::geometry {

/// The numbers from `first` up to `end`.
Dims axesFrom(int first, int end);

/// Where a node's `data_format` puts the channels.
class DataFormat {
public:
    /// Throws an Error for a format that splits its channels into vectors.
    explicit DataFormat(const Node& node);

    [[nodiscard]] bool hasChannelsFirst() const { return m_hasChannelsFirst; }
    [[nodiscard]] int channelAxis(int rank) const { return m_hasChannelsFirst ? 1 : rank - 1; }
    /// Of a shape, or of any list with an entry for each axis.
    [[nodiscard]] Dims toChannelsLast(const Dims& dims) const;
    /// The permutations that move the channels of a tensor to its end, and back.
    [[nodiscard]] Dims orderToChannelsLast(int rank) const { return toChannelsLast(axesFrom(0, rank)); }
    [[nodiscard]] Dims orderFromChannelsLast(int rank) const;

private:
    bool m_hasChannelsFirst;
};

} // namespace jitscope::geometry
