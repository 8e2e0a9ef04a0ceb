#pragma once

#include "engine/formats/model.h"
#include "engine/runtime/executable.h"

#include <map>
#include <memory>
#include <string>
#include <vector>

namespace jitscope::runtime {

/// What TensorFlow does when it loads a model, run on the top-level graph as stored: restore the checkpoint, then
/// initialise the tables. A function's captures get the variables that tf.saved_model.load binds to them.
class ModelLoader {
public:
    /// `captures` are the tensors that a signature's function closes over. `resources` must outlive this.
    ModelLoader(const std::shared_ptr<const Model>& model, const StoredGraph& stored,
                const std::vector<std::string>& captures, bool initializeVariables, kernels::Resources& resources);

    [[nodiscard]] MissingKernels missingKernels() const;
    /// Returns the values of the captures.
    std::vector<Tensor> run(const Job& job);

private:
    /// Fills the variables that the saver left empty, given the values of `m_handles`. Returns the handle to pass in
    /// place of each node that stands for a captured variable.
    [[nodiscard]] std::map<StoredId, Tensor> bindVariables(const std::vector<Tensor>& handles, const Job& job) const;

    std::shared_ptr<const Model> m_model;
    const StoredGraph* m_stored;
    /// The variables that calls are given, which the step that restores fetches. Empty for a session.
    std::vector<Endpoint> m_handles;
    std::vector<Endpoint> m_captures;
    /// The last one fetches the captures.
    std::vector<std::unique_ptr<Executable>> m_steps;
    /// The paths of the assets and the checkpoint, which every step is fed.
    std::vector<Tensor> m_paths;
};

} // namespace jitscope::runtime
