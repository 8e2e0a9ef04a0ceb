#pragma once

#include "ui/canvas/outline/shown_graph.h"

#include <QColor>
#include <QString>

namespace jitscope {

struct Analysis;
class ClusterPalette;

/// All that colours depend on, besides the graph.
struct ColourSource {
    ColourMode mode = ColourMode::Cluster;
    std::shared_ptr<const Analysis> analysis;
    std::shared_ptr<const ClusterPalette> palette;
    /// These two may be null. The seconds are by painted ids.
    std::shared_ptr<const Analysis> baseline;
    std::shared_ptr<const IdVector<WrittenId, double>> seconds;
    bool operator==(const ColourSource&) const = default;
};

using CategoryId = Id<struct CategoryTag>;

/// One entry of the legend.
struct Category {
    enum class Look : std::uint8_t {
        Coloured,
        Plain,
        Ghost, ///< For what does not run.
    };

    QString label;
    Look look = Look::Coloured;
    QColor colour;
    /// Entries are listed by this, then by their size.
    int order = 0;
    bool isCluster = false;
};

struct Categories {
    IdVector<CategoryId, Category> all;
    /// By shown ids.
    IdVector<ShownId, CategoryId> of;
    /// By shown ids, in ColourMode::Heat; otherwise empty.
    IdVector<ShownId, double> seconds;
};

Categories categorise(const ShownGraph& shown, const ColourSource& source);

/// "12 µs", "3.4 ms".
QString durationText(double seconds);

} // namespace jitscope
