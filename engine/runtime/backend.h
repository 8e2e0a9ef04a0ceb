#pragma once

#include "engine/predict/prediction.h"
#include "engine/runtime/executable.h"

#include <memory>

namespace jitscope::runtime {

/// What a session asks of a compiler.
class Backend {
public:
    virtual ~Backend() = default;

    /// What to predict the step with, given the user's settings and those for running op by op.
    [[nodiscard]] virtual Settings settingsFor(const Settings& user, Settings opByOp) const = 0;
    /// A program with the same feeds and fetches, parts of which are compiled when they first run.
    virtual Program compile(const std::shared_ptr<const Prediction>& prediction, Program opByOp) = 0;
};

} // namespace jitscope::runtime
