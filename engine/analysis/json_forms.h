#pragma once

#include "engine/analysis/analysis.h"
#include "engine/explain/figures/comparison.h"

#include <nlohmann/json_fwd.hpp>

#include <span>

/// The JSON that commands and reports share. docs/explanations.md lists the keys.
namespace jitscope {

nlohmann::json toJson(const Summary& summary);
nlohmann::json toJson(const Prediction& prediction, std::span<const Finding> findings);
/// The settings and the entry that a prediction used, and the recipe for running the model so.
nlohmann::json settingsJson(const Prediction& prediction);
/// The settings, the summary and the blockers.
nlohmann::json verdictJson(const Analysis& analysis);
/// Settings, summary, clusters, unclustered nodes, findings and times.
nlohmann::json toJson(const Analysis& analysis);
nlohmann::json toJson(const Comparison& comparison, const Analysis& first, const Analysis& second);

} // namespace jitscope
