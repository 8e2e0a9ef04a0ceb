#include "tests/live/models.h"

#include "engine/explain/facts/units.h"
#include "engine/formats/writing/graph_text.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/structure/signature.h"

namespace jitscope::test {

live::SharedPrediction predictionOf(const GraphBuilder& builder, Project project) {
    project.settings.onednn = false;
    project.settings.entry.fetches = {{.tensor = "y"}};
    // Grappler would fold chains of one op.
    project.settings.disabledOptimizers = {"arithmetic_optimization"};
    return predict(parseModel(toGraphDefText(builder.graph())), std::move(project));
}

live::SharedPrediction predictionOf(std::string_view nodes, Project project) {
    GraphBuilder builder;
    sketch(builder, nodes);
    return predictionOf(builder, std::move(project));
}

std::string chainOf(std::string_view name, std::string_view op, std::string_view from, int length) {
    std::vector<std::string> nodes;
    nodes.reserve(std::size_t(length));
    for (int i = 0; i < length; ++i) {
        nodes.push_back(concat(name, i, '=', op, '(', i == 0 ? std::string(from) : concat(name, i - 1), ')'));
    }
    return join(nodes, "; ");
}

void addLoop(GraphBuilder& builder, std::string_view from, std::string_view body) {
    const FunctionRef condition = sketchFunction(builder, "goes_on", "less=Less(x,x)");
    const NodeId loop =
        builder.whileLoop(condition, sketchFunction(builder, "step", body), {{builder.graph().find(from)}});
    builder.op("Identity", {{loop}}, "looped");
}

std::shared_ptr<const live::Requests> requestsOf(const std::vector<int>& sizes) {
    auto requests = std::make_shared<live::Requests>();
    for (const int size : sizes) {
        requests->all.push_back(
            {concat(requests->all.size(), ".npz"), {{"x", Tensor::zeros(DataType::Float32, {size})}}});
    }
    return requests;
}

std::string compiledOps(const Prediction& prediction) {
    const WrittenGraph& written = *prediction.written;
    const IdVector<WrittenId, bool> compiled = compiledNodes(prediction);
    std::vector<WrittenId> nodes = written.graph.ids().toVector();
    std::erase_if(nodes, [&](WrittenId id) { return !compiled[id] || !isComputeOp(written.graph[id]); });
    return namesOf(written, nodes);
}

} // namespace jitscope::test
