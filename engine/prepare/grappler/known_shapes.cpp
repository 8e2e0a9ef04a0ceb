#include "engine/graph/structure/name_index.h"

#include "engine/prepare/prepare.h"

#include <algorithm>

namespace jitscope {
namespace {

/// Gives each unknown dimension of the inputs a size of its own. Nothing if there is none.
std::optional<WrittenGraph> withTrialSizes(const WrittenGraph& written, const std::vector<WrittenId>& inputs) {
    // Far apart and larger than layers are, so that two sizes are equal only when they have to be.
    constexpr std::int64_t firstSize = 10'007;
    constexpr std::int64_t step = 2 * 3 * 5 * 7 * 11;
    std::optional<WrittenGraph> trial;
    std::int64_t size = firstSize;
    for (const WrittenId id : inputs) {
        const Node& node = written.graph[id];
        const std::vector<Shape>& recorded = node.attrs["_output_shapes"].asList().shapes;
        Shape shape = recorded.size() == 1 ? recorded.front() : node.attr("shape").asShape();
        if (!shape.hasRank || shape.isFullyKnown()) {
            continue;
        }
        for (std::int64_t& dim : shape.dims) {
            dim = dim < 0 ? std::exchange(size, size + step) : dim;
        }
        if (!trial) {
            trial = written;
        }
        trial->graph[id].attrs.set("_output_shapes", AttrValue::ofList({.shapes = {std::move(shape)}}));
    }
    return trial;
}

/// Names each unknown dimension after the size that it has in the trial.
Shapes withSymbols(const Shapes& known, const Shapes& trial, IdRange<WrittenId> ids) {
    PerNode<std::vector<TensorInfo>> outputs;
    for (const WrittenId id : ids) {
        std::vector<TensorInfo> tensors(known.outputsOf(id).begin(), known.outputsOf(id).end());
        for (int port = 0; TensorInfo & tensor : tensors) {
            const std::vector<std::int64_t>& sizes = trial[{id, port++}].shape.dims;
            std::vector<std::int64_t>& dims = tensor.shape.dims;
            for (std::size_t axis = 0; sizes.size() == dims.size() && axis < dims.size(); ++axis) {
                dims[axis] = dims[axis] < 0 && sizes[axis] > 0 ? Shape::unknownDim - sizes[axis] : dims[axis];
            }
        }
        outputs.add(std::move(tensors));
    }
    return Shapes(std::move(outputs));
}

} // namespace

Shapes shapesForGrappler(const WrittenGraph& written, const Entry& entry, const Job& job) {
    job.report("Inferring shapes");
    std::vector<WrittenId> inputs = written.bodies[WrittenGraph::entry].args;
    ShapeOptions options;
    ShapeOptions trialOptions;
    if (entry.function.empty() && !entry.feeds.empty()) {
        const NameIndex names(written.graph);
        for (const Entry::Tensor& feed : entry.feeds) {
            // What a fed node would compute says nothing about the tensor that takes its place.
            if (const WrittenId id = names.findTensor(feed.tensor).node) {
                (written.graph[id].op == ops::Placeholder ? inputs : trialOptions.unknown).push_back(id);
            }
        }
        options = trialOptions;
    }
    // A session accepts a tensor of any shape for a feed, so Grappler assumes nothing about it.
    const bool hidesInputs = entry.loader == Loader::Session && !entry.feeds.empty();
    if (hidesInputs) {
        options.trustRecordedShapes = false;
        options.unknown.insert(options.unknown.end(), inputs.begin(), inputs.end());
        trialOptions.trustRecordedShapes = trialOptions.unknown.empty();
    }
    Shapes known = inferShapes(written, options, job);
    const std::optional<WrittenGraph> trial = withTrialSizes(written, inputs);
    if (!trial && !hidesInputs) {
        return known;
    }
    return withSymbols(known, inferShapes(trial ? *trial : written, trialOptions, job), written.graph.ids());
}

} // namespace jitscope
