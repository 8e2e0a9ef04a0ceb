#pragma once

#include "engine/explain/finding.h"
#include "engine/predict/prediction.h"

#include <memory>
#include <vector>

namespace jitscope {

struct Analysis {
    std::shared_ptr<const Prediction> prediction;
    /// Most important first.
    std::vector<Finding> findings;
    double seconds = 0;
};

/// The one function behind the window and every command. Throws as predict() does. `previous` saves work.
std::shared_ptr<const Analysis> analyse(std::shared_ptr<const Model> model, Project project, const Job& job = {},
                                        const Analysis* previous = nullptr);

} // namespace jitscope
