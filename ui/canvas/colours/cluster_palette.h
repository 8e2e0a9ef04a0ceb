#pragma once

#include "engine/cluster/clustering.h"

#include <QColor>

#include <memory>

namespace jitscope {

struct Prediction;
struct WrittenGraph;

/// A colour for each cluster of a prediction. Clusters that touch, or that have only unclustered ops between them,
/// differ, and a cluster keeps the colour that most of its nodes had before an edit.
class ClusterPalette {
public:
    ClusterPalette(const Prediction& prediction, const ClusterPalette* previous);

    /// Invalid for an unknown cluster.
    [[nodiscard]] QColor colourOf(ClusterId cluster) const;

private:
    static constexpr std::uint8_t noColour = 0xff;

    std::weak_ptr<const WrittenGraph> m_written;
    IdVector<ClusterId, std::uint8_t> m_ofCluster;
    IdVector<WrittenId, std::uint8_t> m_ofPainted;
};

} // namespace jitscope
