#include "tests/fuzz/targets/graph_seeds.h"

#include "engine/formats/graph_text.h"
#include "engine/formats/message_writer.h"
#include "engine/formats/wire/text_format.h"
#include "engine/graph/text.h"
#include "engine/predict/prediction.h"
#include "engine/prepare/shapes/infer_shapes.h"

#include <map>

namespace jitscope::fuzz {
namespace {

constexpr std::size_t mostSeedBytes = 10'000;
constexpr std::size_t nodesInAPiece = 20;

Node placeholderFor(const TensorInfo& tensor, std::size_t number) {
    return {.name = concat("input_", number),
            .op = "Placeholder",
            .attrs = AttrMap({{"dtype", AttrValue::ofType(tensor.type)}, {"shape", AttrValue::ofShape(tensor.shape)}})};
}

/// The nodes from `first` on, with the constants that they read and placeholders for their other inputs.
std::string pieceOf(const Graph& graph, const Shapes& shapes, std::size_t first) {
    Graph piece;
    std::map<NodeId, NodeId> copies;
    for (std::size_t index = first; index < std::min(first + nodesInAPiece, graph.size()); ++index) {
        Node node = graph[NodeId(index)];
        node.controlInputs.clear();
        for (Endpoint& input : node.inputs) {
            if (copies.contains(input.node)) {
                input.node = copies[input.node];
            } else if (const Node& source = graph[input.node]; source.is(OpFamily::Constant)) {
                input.node =
                    piece.add({.name = concat("constant_", piece.size()), .op = "Const", .attrs = source.attrs});
            } else {
                input = {piece.add(placeholderFor(shapes[input], piece.size()))};
            }
        }
        node.name = concat(node.op, '_', piece.size());
        node.device.clear();
        copies[NodeId(index)] = piece.add(std::move(node));
    }
    return wire::parseText(wire::schemaOf("GraphDef"), toGraphDefText(piece)).output;
}

void addPieces(Inputs& graphs, const Graph& graph) {
    const Shapes shapes = inferShapes(graph);
    for (std::size_t first = 0; first < graph.size(); first += nodesInAPiece) {
        graphs.push_back(pieceOf(graph, shapes, first));
    }
}

} // namespace

Inputs smallGraphs(const std::filesystem::path& sourceDir) {
    Inputs graphs;
    for (const char* folder : {"tests/cluster/cases/check", "tests/cluster/cases/random",
                               "tests/cluster/cases/reference", "tests/explain", "tests/scopes/fixtures"}) {
        for (const auto& file : filesBelow(sourceDir / folder, {".pbtxt", ".pbtxt.gz", ".pb.gz"})) {
            graphs.push_back(writeMessage(readModel(file)->graphs.front(), {}, {}).content);
        }
    }
    addPieces(graphs, readModel(sourceDir / "tests/shapes/cases.pbtxt.gz")->graphs.front().graph);
    for (const char* name : {"simplifications", "convnet_training", "unet"}) {
        const auto model = readModel(sourceDir / "tests/predict/live/recorded" / name / "saved_model.pb.gz");
        addPieces(graphs, predict(model, {.settings = {.passes = Passes{.lower = true}}})->graph);
    }
    std::erase_if(graphs, [](const std::string& graph) { return graph.size() > mostSeedBytes; });
    return graphs;
}

} // namespace jitscope::fuzz
