#pragma once

#include "engine/explain/facts/lazy_shapes.h"
#include "engine/explain/findings/finding.h"
#include "engine/explain/findings/summary.h"
#include "engine/predict/prediction.h"

#include <memory>
#include <string>
#include <vector>

namespace jitscope {

struct Comparison;

struct Analysis {
    std::shared_ptr<const Prediction> prediction;
    LazyShapes shapes;
    Summary summary;
    /// Most important first. A few groups, however large the model.
    std::vector<Finding> findings;
    /// Null where some code must be compiled. Otherwise what would stop jit_compile=True on the entry.
    std::shared_ptr<const std::vector<Finding>> entryBlockers;
    /// Whether this came from measureGains().
    bool hasGains = false;
    double seconds = 0;

    /// What `check` counts: the faults of the model, and what stops its must-compile code or, where there is none,
    /// jit_compile=True on the entry. Each node counts.
    [[nodiscard]] std::size_t blockerCount() const;
    /// What those stop: "jit_compile=True", or "must-compile code".
    [[nodiscard]] std::string_view blockedSubject() const;
    /// Whether TensorFlow would fail on the model as it is set up.
    [[nodiscard]] bool wouldFail() const { return errorCount(findings) > 0; }
    /// Why, a line for each of the first few findings.
    [[nodiscard]] std::vector<std::string> failureWarnings() const;
    /// "49 clusters (was 52) · 79% of work compiled · 1 blocker of jit_compile=True"
    [[nodiscard]] std::string headline(const Analysis* before = nullptr) const;
};

/// With the blockers as each analysis counts them, and with what fails only now.
Comparison compare(const Analysis& before, const Analysis& after);

/// The one function behind the window and every command. Throws as predict() does. `previous` saves work.
std::shared_ptr<const Analysis> analyse(std::shared_ptr<const Model> model, Project project, const Job& job = {},
                                        const Analysis* previous = nullptr);

/// The same analysis, sharing its prediction, with Finding::gain and Fix::promised filled in and the causes of splits
/// ranked by their gain. It really predicts again for each, so it costs up to some twenty calls of analyse().
std::shared_ptr<const Analysis> measureGains(const Analysis& analysis, const Job& job = {});

} // namespace jitscope
