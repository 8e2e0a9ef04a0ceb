#pragma once

#include "engine/formats/model.h"

#include <string>
#include <vector>

namespace jitscope {

/// A Python variable that the functions of a TensorFlow 2 SavedModel close over.
struct CapturedVariable {
    std::string checkpointKey;
    /// The nodes of the top-level graph that are passed for it to calls. Never empty; one may be listed twice.
    std::vector<StoredId> handles;
};

/// The variables that tf.saved_model.load binds to the functions which the top-level graph calls. Those for which the
/// checkpoint names no value are left out. Throws a File error when the checkpoint cannot be read.
std::vector<CapturedVariable> capturedVariables(const StoredGraph& stored, const Checkpoint& checkpoint);

} // namespace jitscope
