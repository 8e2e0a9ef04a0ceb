#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

namespace jitscope {

/// The parts of TF_XLA_FLAGS that decide clusters.
struct XlaFlags {
    static constexpr std::string_view autoJit = "--tf_xla_auto_jit";
    static constexpr std::string_view cpuJit = "--tf_xla_cpu_global_jit";

    /// The value itself, without a pasted "export TF_XLA_FLAGS=" or its quotes.
    std::string text;
    /// The flags that TensorFlow reads from `text`, or from the file that it names.
    std::vector<std::string> words;
    /// TensorFlow stops reading at a word that does not start with a dash. This is that word and all after it.
    std::string ignored;
    /// `text` is the path of a file of flags.
    bool isFile = false;
    /// Why that file cannot be read. TensorFlow would stop on it; here it sets no flag.
    std::string fileFailure;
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
    /// The remapper looks at the bare value, and recognises --tf_xla_cpu_global_jit only when nothing else is there.
    [[nodiscard]] bool remapperSeesCpuJit() const;

    /// The last word that sets a flag; empty when none does.
    [[nodiscard]] std::string_view find(std::string_view name) const;
    /// A value with `word` in place of the words that set the flag `name`, or else at the end. An empty word only
    /// removes. What is ignored is dropped.
    [[nodiscard]] std::string replacing(std::string_view name, std::string_view word) const;
    /// A value of the same meaning that needs no file.
    [[nodiscard]] std::string selfContained() const;
    bool operator==(const XlaFlags&) const = default;
};

/// "--flag" of "--flag=value".
std::string_view flagName(std::string_view word);

} // namespace jitscope
