#include "engine/runtime/model_loader.h"

#include "engine/formats/checkpoint.h"
#include "engine/formats/files.h"
#include "engine/graph/name_index.h"
#include "engine/graph/text.h"
#include "engine/kernels/state/model_files.h"

#include <algorithm>

namespace jitscope::runtime {
namespace {

std::filesystem::path folderOf(const Model& model) {
    if (!model.savedModelFolder.empty() || model.path.empty()) {
        return model.savedModelFolder;
    }
    return isFolder(model.path) ? model.path : std::filesystem::absolute(model.path).parent_path();
}

/// TensorFlow names the initializer of a variable after it.
std::vector<NodeId> initializersOf(const Graph& graph, const NameIndex& names) {
    std::vector<NodeId> initializers;
    for (const Node& node : graph) {
        if (isOneOf(node.op, {"VarHandleOp", "Variable", "VariableV2"})) {
            if (const NodeId assign = names.find(node.name + "/Assign")) {
                initializers.push_back(assign);
            }
        }
    }
    return initializers;
}

} // namespace

ModelLoader::ModelLoader(const std::shared_ptr<const Model>& model, const StoredGraph& stored,
                         const std::vector<std::string>& captures, bool initializeVariables,
                         kernels::Resources& resources) {
    resources.modelFolder = folderOf(*model);
    const NameIndex names(stored.graph);
    const auto find = [&](const std::string& name) {
        const Endpoint tensor = names.findTensor(name);
        if (!tensor.node) {
            throw Error(Error::Kind::Model, concat("loading the model needs '", name, "', which is not in its graph"),
                        codes::cannotRun);
        }
        return tensor;
    };
    std::vector<Endpoint> pathFeeds;
    const auto addStep = [&](std::vector<NodeId> targets, std::vector<Endpoint> fetches = {}) {
        m_steps.push_back(std::make_unique<Executable>(
            Program{.graph = {model, &stored.graph},
                    .ports = {.feeds = pathFeeds, .fetches = std::move(fetches), .targets = std::move(targets)}},
            resources));
    };

    for (const Asset& asset : stored.assets) {
        pathFeeds.push_back(names.findTensor(asset.tensor));
        m_paths.push_back(Tensor::scalar(std::filesystem::absolute(asset.file).string()));
    }
    if (model->checkpoint && !stored.restoreNode.empty()) {
        kernels::shareCheckpoint(resources, model->checkpoint);
        pathFeeds.push_back(find(stored.checkpointPrefixTensor));
        m_paths.push_back(Tensor::scalar(model->checkpoint->prefix().string()));
        addStep({find(stored.restoreNode).node});
    } else if (initializeVariables) {
        addStep(initializersOf(stored.graph, names));
    }
    for (const std::string& node : stored.initNodes) {
        addStep({find(node).node});
    }
    std::vector<Endpoint> captured;
    std::ranges::transform(captures, std::back_inserter(captured), find);
    addStep({}, std::move(captured));
}

MissingKernels ModelLoader::missingKernels() const {
    MissingKernels missing;
    for (const std::unique_ptr<Executable>& step : m_steps) {
        missing.insert(step->missingKernels().begin(), step->missingKernels().end());
    }
    return missing;
}

std::vector<Tensor> ModelLoader::run(const Job& job) {
    job.report("Restoring variables");
    std::vector<Tensor> captured;
    for (const std::unique_ptr<Executable>& step : m_steps) {
        captured = step->run(m_paths, job);
    }
    return captured;
}

} // namespace jitscope::runtime
