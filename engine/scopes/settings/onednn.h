#pragma once

#include "engine/scopes/settings.h"

#include <optional>
#include <string_view>

/// Whether TensorFlow uses oneDNN, which changes what Grappler fuses and so the clusters.
namespace jitscope {

/// The setting, else TF_ENABLE_ONEDNN_OPTS. Nothing when the choice is left to TensorFlow.
std::optional<bool> requestedOnednn(const Settings& settings);
/// What was requested, else TensorFlow's rule for this machine's processor.
bool usesOnednn(const Settings& settings);
/// That rule, for one processor's entry in /proc/cpuinfo.
bool processorGetsOnednn(std::string_view entry);

} // namespace jitscope
