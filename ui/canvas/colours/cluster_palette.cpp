#include "ui/canvas/colours/cluster_palette.h"

#include "engine/graph/structure/fanout.h"
#include "engine/predict/prediction.h"
#include "ui/canvas/colours/theme.h"

#include <algorithm>
#include <array>

namespace jitscope {
namespace {

using Votes = std::array<std::size_t, categoryColourCount>;

IdVector<ClusterId, std::vector<ClusterId>> findNeighbours(const Prediction& prediction) {
    const GraphOf<RewrittenId>& graph = prediction.graph;
    IdVector<ClusterId, std::vector<ClusterId>> neighbours(prediction.clustering.clusters.size());
    if (neighbours.size() < 2) {
        return neighbours;
    }
    // An unclustered node counts as part of the nearest cluster that it feeds.
    IdVector<RewrittenId, ClusterId> nearest = prediction.clustering.clusterOf;
    std::vector<RewrittenId> queue = graph.ids().toVector();
    std::erase_if(queue, [&](RewrittenId id) { return !nearest[id]; });
    for (std::size_t i = 0; i < queue.size(); ++i) {
        const ClusterId cluster = nearest[queue[i]];
        forEachProducer(graph[queue[i]], [&](RewrittenId producer) {
            if (!nearest[producer]) {
                nearest[producer] = cluster;
                queue.push_back(producer);
            } else if (nearest[producer] != cluster) {
                neighbours[cluster].push_back(nearest[producer]);
                neighbours[nearest[producer]].push_back(cluster);
            }
        });
    }
    return neighbours;
}

} // namespace

ClusterPalette::ClusterPalette(const Prediction& prediction, const ClusterPalette* previous)
    : m_written(prediction.written), m_ofCluster(prediction.clustering.clusters.size(), noColour),
      m_ofPainted(prediction.fates.size(), noColour) {
    IdVector<ClusterId, Votes> votes(m_ofCluster.size());
    if (previous != nullptr && previous->m_written.lock() == prediction.written) {
        // Nodes that are in no cluster for a while remember theirs, so that undoing brings the colours back.
        for (const WrittenId id : prediction.written->graph.ids()) {
            if (m_ofPainted.contains(id) && previous->m_ofPainted.contains(id)) {
                m_ofPainted[id] = previous->m_ofPainted[id];
                if (const ClusterId cluster = prediction.fates[id].cluster; cluster && m_ofPainted[id] != noColour) {
                    ++votes[cluster][m_ofPainted[id]];
                }
            }
        }
    }
    std::vector<ClusterId> order = m_ofCluster.ids().toVector();
    std::ranges::stable_sort(order, std::greater(), [&](ClusterId id) { return std::ranges::max(votes[id]); });

    const auto neighbours = findNeighbours(prediction);
    Votes uses{};
    for (const ClusterId cluster : order) {
        Votes clashes{};
        for (const ClusterId neighbour : neighbours[cluster]) {
            if (m_ofCluster[neighbour] != noColour) {
                ++clashes[m_ofCluster[neighbour]];
            }
        }
        // The small part of a split cluster takes a free colour, even where the two parts do not touch.
        const auto merit = [&](std::size_t colour) {
            const bool isFree = uses[colour] == 0 || m_ofCluster.size() > categoryColourCount;
            return std::tuple(-std::ptrdiff_t(clashes[colour]), isFree, votes[cluster][colour],
                              -std::ptrdiff_t(uses[colour]));
        };
        std::size_t best = 0;
        for (std::size_t colour = 1; colour < categoryColourCount; ++colour) {
            best = merit(colour) > merit(best) ? colour : best;
        }
        m_ofCluster[cluster] = std::uint8_t(best);
        ++uses[best];
    }
    for (const WrittenId id : m_ofPainted.ids()) {
        if (const ClusterId cluster = prediction.fates[id].cluster) {
            m_ofPainted[id] = m_ofCluster[cluster];
        }
    }
}

QColor ClusterPalette::colourOf(ClusterId cluster) const {
    return m_ofCluster.contains(cluster) ? categoryColour(m_ofCluster[cluster]) : QColor();
}

} // namespace jitscope
