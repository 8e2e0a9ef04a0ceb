#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

namespace jitscope {

/// The parts of TF_XLA_FLAGS that decide clusters.
struct XlaFlags {
    /// The value itself, without a pasted "export TF_XLA_FLAGS=" or its quotes.
    std::string text;
    /// The words of `text`, as TensorFlow splits them.
    std::vector<std::string> words;
    /// Words that are no flag of TensorFlow 2.19. It would stop on them; here they have no effect.
    std::vector<std::string> unknown;

    /// 0 follows the session, -1 is off, 1 and 2 are on.
    int singleGpuLevel = 0;
    int generalLevel = 0;
    bool cpuGlobalJit = false;
    std::int64_t minClusterSize = 4;
    std::int64_t maxClusterSize = std::numeric_limits<std::int32_t>::max();
    std::int64_t fuel = std::numeric_limits<std::int64_t>::max();
    std::string opsToCluster;
    std::string excludedOps;
    bool skipDeadnessChecks = false;
    bool skipResourceChecks = false;
    bool compileOnDemand = false;

    /// Throws a Usage error for a value that TensorFlow could not parse.
    static XlaFlags parse(std::string_view pasted);
    /// Every flag of TensorFlow 2.19, with its dashes.
    static const std::vector<std::string_view>& knownNames();

    /// Whether JIT is on for a graph. `setJit` is tf.config.optimizer.set_jit(True).
    [[nodiscard]] bool jitIsOn(bool setJit, bool singleGpuGraph) const;
};

} // namespace jitscope
