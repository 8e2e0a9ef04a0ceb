#include "engine/runtime/model_loader.h"

#include "engine/formats/checkpoints/checkpoint.h"
#include "engine/formats/checkpoints/object_graph.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/ops/traits.h"
#include "engine/graph/structure/name_index.h"
#include "engine/kernels/state/handles.h"
#include "engine/kernels/state/model_files.h"

#include <algorithm>
#include <set>

namespace jitscope::runtime {
namespace {

/// TensorFlow names the initializer of a variable after it.
std::vector<StoredId> initializersOf(const GraphOf<StoredId>& graph, const NameIndex& names) {
    std::vector<StoredId> initializers;
    for (const Node& node : graph) {
        if (node.is(traits::variable)) {
            if (const StoredId assign = names.find(node.name + "/Assign")) {
                initializers.push_back(assign);
            }
        }
    }
    return initializers;
}

/// The handles that are passed to calls, those of the saver too.
std::vector<Endpoint> handlesPassedToCalls(const GraphOf<StoredId>& graph) {
    std::set<Endpoint> handles;
    for (const Node& node : graph) {
        for (const Endpoint input : node.inputs) {
            if (node.is(OpFamily::PartitionedCall) && input.node && graph[input.node].op == ops::VarHandleOp) {
                handles.insert({.node = input.node});
            }
        }
    }
    return {handles.begin(), handles.end()};
}

Tensor readVariable(const Checkpoint& checkpoint, const std::string& key, DataType type) {
    if (const Checkpoint::Entry* entry = checkpoint.find(key)) {
        kernels::require(entry->type == type, "the checkpoint holds '", key, "' as ", entry->type, ", not ", type);
        kernels::requireRoom(static_cast<std::int64_t>(entry->bytes), 1, "a stored tensor");
    }
    return Tensor::fromLiteral(checkpoint.read(key));
}

} // namespace

ModelLoader::ModelLoader(const std::shared_ptr<const Model>& model, const StoredGraph& stored,
                         const std::vector<std::string>& captures, bool initializeVariables,
                         kernels::Resources& resources)
    : m_model(model), m_stored(&stored) {
    kernels::shareModelFolder(resources, *model);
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
    const auto addStep = [&](const std::vector<StoredId>& targets, std::vector<Endpoint> fetches = {}) {
        m_steps.push_back(std::make_unique<Executable>(
            Program{.graph = {model, &stored.graph},
                    .ports = {.feeds = pathFeeds, .fetches = std::move(fetches), .targets = idsAs<NodeId>(targets)}},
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
        if (stored.hasObjectGraph && !captures.empty()) {
            m_handles = handlesPassedToCalls(stored.graph);
        }
        addStep({find(stored.restoreNode).node}, m_handles);
    } else if (initializeVariables) {
        addStep(initializersOf(stored.graph, names));
    }
    for (const std::string& node : stored.initNodes) {
        addStep({find(node).node});
    }
    std::ranges::transform(captures, std::back_inserter(m_captures), find);
    addStep({}, m_captures);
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
    std::vector<Tensor> fetched;
    std::map<StoredId, Tensor> bound;
    for (const std::unique_ptr<Executable>& step : m_steps) {
        fetched = step->run(m_paths, job);
        if (step == m_steps.front() && !m_handles.empty()) {
            bound = bindVariables(fetched, job);
        }
    }
    for (std::size_t i = 0; i < m_captures.size(); ++i) {
        if (const auto handle = bound.find(m_captures[i].node); handle != bound.end()) {
            fetched[i] = handle->second;
        }
    }
    return fetched;
}

std::map<StoredId, Tensor> ModelLoader::bindVariables(const std::vector<Tensor>& handles, const Job& job) const {
    const auto hasValue = [](const Tensor& handle) { return bool(kernels::variableOf(handle).value); };
    // Most savers fill every variable, and then the Python objects need no parsing. That of a Keras 3 layer inside a
    // tf.Module fills a copy which no function reads.
    if (std::ranges::all_of(handles, hasValue)) {
        return {};
    }
    std::map<StoredId, Tensor> own;
    for (std::size_t i = 0; i < handles.size(); ++i) {
        own[m_handles[i].node] = handles[i];
    }
    std::map<StoredId, Tensor> bound;
    for (const CapturedVariable& variable : capturedVariables(*m_stored, *m_model->checkpoint)) {
        job.throwIfStopped();
        const StoredId first = variable.handles.front();
        const Tensor& handle = own.at(first);
        if (!hasValue(handle)) {
            kernels::variableOf(handle).value = readVariable(*m_model->checkpoint, variable.checkpointKey,
                                                             m_stored->graph[first].attr("dtype").asType());
        }
        for (const StoredId node : variable.handles) {
            bound[node] = handle;
        }
    }
    return bound;
}

} // namespace jitscope::runtime
