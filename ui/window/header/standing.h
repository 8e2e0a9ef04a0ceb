#pragma once

#include "ui/window/measure/answers_page.h"

#include <array>

namespace jitscope {

/// Where the project stands on the three questions, and what to do about it.
struct Standing {
    enum class Step : std::uint8_t { ShowBlocker, Verify, Bisect, Tune, ApplyFastest, Export };

    /// Will it compile, is it faster, is it the same?
    std::array<ShortAnswer, 3> answers;
    bool isCompilingMeasured = false;
    /// Of the work or, if `isByTime`, of the time that was measured without XLA.
    /// Unset where TensorFlow would fail.
    std::optional<double> compiledShare;
    bool isByTime = false;
    Step next = Step::Verify;

    /// For a worker. `confirmed` is real XLA's word on the check, and `plainSeconds` may be null.
    static Standing of(const MeasureState& state, std::optional<bool> confirmed,
                       const Measurement::Seconds& plainSeconds);
};

} // namespace jitscope
