#pragma once

#include "engine/jit/compiler.h"
#include "engine/jit/plan/action.h"
#include "engine/kernels/core/content_key.h"

#include <memory>
#include <vector>

namespace jitscope::jit {

/// A compiled module with all its buffers planned. It must not be run from inside itself.
class Plan {
public:
    /// A loop that computes a variable's next value from the same element of its present one, which nothing reads
    /// later.
    struct Update {
        ValueId handle;
        ValueId present;
        ValueId next;
    };

    struct Step {
        /// Places in the module.
        std::vector<std::size_t> ops;
        std::unique_ptr<Action> action;
        /// The values that it writes into tensors, and the tensors that nothing reads after it.
        std::vector<ValueId> madeTensors;
        std::vector<ValueId> deadTensors;
        std::vector<Update> updates;
        KernelReport report;
    };

    /// Simplifies, fuses and generates code.
    Plan(std::unique_ptr<Module> module, const Linkage& linkage, const Job& job);

    /// Derives and packs the weights, unless no variable has been written since. run() does this too.
    void refreshWeights(std::span<const Tensor> arguments, const StepContext& context);
    /// Replaces the arguments in `values` by the results. Throws an OpError when an op fails.
    void run(std::vector<Tensor>& values, const StepContext& context);

    [[nodiscard]] const Module& module() const { return *m_module; }
    [[nodiscard]] const std::vector<Step>& steps() const { return m_steps; }

private:
    void makeTensors(const Step& step);
    bool overwrites(const Update& update);
    [[noreturn]] void rethrowAt(const Step& step) const;

    std::unique_ptr<Module> m_module;
    std::shared_ptr<const WrittenGraph> m_written;
    std::vector<Step> m_steps;
    Tensor m_arena;
    Frame m_frame;
    /// A second buffer for each result, since a loop or a caller may hold the last one while the next is computed.
    IdVector<ValueId, Tensor> m_spares;
    /// The arguments and results that are let go when a call ends.
    std::vector<ValueId> m_borrowed;
    /// Of the module's variables when the weights were last packed; unset before that.
    std::optional<std::vector<kernels::ContentKey>> m_packed;
    bool m_hasRun = false;
};

} // namespace jitscope::jit
