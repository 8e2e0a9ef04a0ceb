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
    /// These two may be null. The seconds are those that `mode` shows, by painted ids.
    std::shared_ptr<const Analysis> baseline;
    std::shared_ptr<const IdVector<WrittenId, double>> seconds;
    /// The times in TensorFlow without XLA, by which nodes weigh in every mode. Null to weigh by work.
    std::shared_ptr<const IdVector<WrittenId, double>> measured;
    bool operator==(const ColourSource&) const = default;
};

inline constexpr QRgb mustCompileColour = 0x3d3fd6;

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
    /// Tells it from the others without its colour: "#3" for cluster_3, or a letter. Empty unless it is coloured.
    QString mark;
};

struct Categories {
    IdVector<CategoryId, Category> all;
    /// By shown ids.
    IdVector<ShownId, CategoryId> of;
    /// By shown ids, in the timeModes; otherwise empty.
    IdVector<ShownId, double> seconds;
};

/// The node that shows a painted one. After rewriting, only its call is left of a body that must be compiled.
ShownId nodeShowing(const ShownGraph& shown, const Prediction& prediction, WrittenId painted);

Categories categorise(const ShownGraph& shown, const ColourSource& source);

/// Whose times a mode shows, which goes with each of them; empty for a mode without times.
QString sourceOfTimes(ColourMode mode);
/// "12 µs", or "3.4 ms lost" for ColourMode::TimeWon.
QString durationText(double seconds, ColourMode mode);

} // namespace jitscope
