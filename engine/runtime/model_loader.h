#pragma once

#include "engine/formats/model.h"
#include "engine/runtime/executable.h"

#include <memory>
#include <string>
#include <vector>

namespace jitscope::runtime {

/// What TensorFlow does when it loads a model, run on the top-level graph as stored: restore the checkpoint, then
/// initialise the tables.
class ModelLoader {
public:
    /// `captures` are the tensors that a signature's function closes over. `resources` must outlive this.
    ModelLoader(const std::shared_ptr<const Model>& model, const StoredGraph& stored,
                const std::vector<std::string>& captures, bool initializeVariables, kernels::Resources& resources);

    [[nodiscard]] MissingKernels missingKernels() const;
    /// Returns the values of the captures.
    std::vector<Tensor> run(const Job& job);

private:
    /// The last one fetches the captures.
    std::vector<std::unique_ptr<Executable>> m_steps;
    /// The paths of the assets and the checkpoint, which every step is fed.
    std::vector<Tensor> m_paths;
};

} // namespace jitscope::runtime
