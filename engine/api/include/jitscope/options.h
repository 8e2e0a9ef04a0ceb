#pragma once

#include <memory>
#include <string>
#include <vector>

namespace jitscope::api {

/// How TensorFlow is set up and what it is asked to run. Each call is the command-line option of that name, and
/// overrides the model's project. The analysis checks the values.
class Options {
public:
    enum class Target { Cpu, Gpu };
    enum class Loader { Function, Session };

    Options();
    Options(const Options& other);
    Options& operator=(const Options& other);
    ~Options();

    /// A TF_XLA_FLAGS value. Without this call there are no flags if a node is in a jit scope that compiles it, and
    /// else those of auto-clustering.
    Options& xlaFlags(const std::string& flags);
    /// As under tf.config.optimizer.set_jit().
    Options& setJit(bool enabled);
    /// As under TF_ENABLE_ONEDNN_OPTS. Without this call it is as TensorFlow would choose on this machine.
    Options& onednn(bool enabled);
    /// As under set_experimental_options({name: False}). Calls add up.
    Options& disableOptimizer(const std::string& name);
    /// Where nodes without a device go.
    Options& target(Target target);
    Options& loader(Loader loader);
    /// The signature to run. It replaces fetch(), and the other way round.
    Options& signature(const std::string& name);
    /// The tensors to compute.
    Options& fetch(const std::vector<std::string>& tensors);

private:
    friend class Analysis;
    struct State;

    std::unique_ptr<State> m_state;
};

} // namespace jitscope::api
