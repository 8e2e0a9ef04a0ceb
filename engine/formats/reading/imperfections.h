#pragma once

#include "engine/formats/model.h"

#include <set>
#include <string>

namespace jitscope {

/// The graph version of TensorFlow 2.19.
inline constexpr int currentProducer = 2129;

/// Fills in `unknownOps` and adds notices about ops, attributes and the producer's version. `declaredOnlyByFile` are
/// ops whose signature the file supplies, and which count as unknown all the same.
void reportImperfections(StoredGraph& stored, const std::set<std::string, std::less<>>& declaredOnlyByFile);

} // namespace jitscope
