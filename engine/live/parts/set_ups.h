#pragma once

#include "engine/predict/prediction.h"

#include <memory>
#include <span>
#include <vector>

/// The projects that searches try. Each is made with edits, so it can be shown, saved and exported like any other.
namespace jitscope::live {

using SharedPrediction = std::shared_ptr<const Prediction>;

/// The same entry and the same TensorFlow with nothing compiled, as far as edits reach: the file's scopes are erased
/// and its jit_compile taken off.
SharedPrediction withoutXla(const Prediction& prediction, const Job& job);
/// Whether the file has regions or recorded clusters of its own, which stay even so.
bool stillCompiles(const Prediction& plain);

/// These start from withoutXla().
SharedPrediction withJitCompile(const Prediction& plain, const Job& job);
SharedPrediction withAutoClustering(const Prediction& plain, std::span<const WrittenId> keptOut, const Job& job);

/// Nodes of one body that can run as one.
using Part = std::vector<WrittenId>;
/// A part that is one call gets jit_compile, and any other a compile region. Throws a Usage error for a part that
/// cannot be one.
SharedPrediction withParts(const Prediction& plain, std::span<const Part> parts, const Job& job);
SharedPrediction withScopes(const Prediction& plain, std::span<const Part> parts, const Job& job);

/// These keep all else.
SharedPrediction withOnednn(const Prediction& prediction, bool onednn, const Job& job);
SharedPrediction withKeptOut(const Prediction& prediction, std::span<const WrittenId> keptOut, const Job& job);

} // namespace jitscope::live
