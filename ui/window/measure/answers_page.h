#pragma once

#include "ui/panels/widgets/details_view.h"
#include "ui/window/measure/measure_results.h"

namespace jitscope {

class GraphView;
class MeasureActions;
class Measurements;
struct Analysis;

/// A snapshot of all that the Measure panel shows.
struct MeasureState {
    MeasureResults results;
    Circumstances now;
    /// Of the project, and never of a preview.
    std::shared_ptr<const Analysis> analysis;
    /// Whether the measurements that the project holds are of the project as it is.
    bool isAsTuned = false;
    bool showsPreview = false;
    bool hasPlainTimes = false;
    bool hasTimeWon = false;

    /// On the GUI thread, with a model open. `isAsTuned` only says that it may be, until it is checked().
    static MeasureState of(const Document& document, const Measurements& measurements, const GraphView& view);
    /// For a worker.
    [[nodiscard]] MeasureState checked() const;
};

struct ShortAnswer {
    enum class Tone : std::uint8_t { Unknown, Predicted, Good, Doubtful, Bad };

    Tone tone = Tone::Unknown;
    QString text;
};

/// The verdicts of that page in its order, where they were measured for the project as it is.
std::array<std::optional<ShortAnswer>, 3> measuredAnswers(const MeasureState& state);

/// Will it compile, is it faster, is it the same? Only what was measured for the project as it is gets a verdict;
/// the rest is marked. It belongs on a worker, where `actions` is not touched.
Paragraphs answersPage(const MeasureState& state, MeasureActions* actions);

} // namespace jitscope
