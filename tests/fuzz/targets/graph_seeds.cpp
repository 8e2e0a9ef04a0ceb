#include "tests/fuzz/targets/graph_seeds.h"

#include "engine/formats/wire/text_format.h"
#include "engine/formats/writing/graph_text.h"
#include "engine/formats/writing/message_writer.h"
#include "engine/graph/basics/text.h"
#include "engine/predict/prediction.h"
#include "engine/prepare/shapes/infer_shapes.h"

#include <jitscope/graph.pb.h>

#include <map>

namespace jitscope::fuzz {
namespace {

constexpr std::size_t mostSeedBytes = 10'000;
constexpr std::size_t nodesInAPiece = 20;

Node placeholderFor(const TensorInfo& tensor, std::size_t number) {
    return {.name = concat("input_", number),
            .op = ops::Placeholder,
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
                    piece.add({.name = concat("constant_", piece.size()), .op = ops::Const, .attrs = source.attrs});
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

/// The programs were traced for jit_compile, under which TensorFlow leaves branches and loops as they are. Nothing
/// for a program that has none.
std::optional<std::string> withLoweredControlFlow(const std::string& graphDef) {
    proto::GraphDef graph;
    require(graph.ParseFromString(graphDef), "a fixture parses");
    bool hasControlFlow = false;
    const auto dropMustCompile = [](auto& attrs) {
        attrs.erase(std::remove_if(attrs.begin(), attrs.end(),
                                   [](const auto& attr) { return attr.key() == paintAttrs::mustCompile; }),
                    attrs.end());
    };
    const auto lower = [&](proto::NodeDef& node) {
        dropMustCompile(*node.mutable_attr());
        if (const OpFamily family = familyOf(OpType(node.op()));
            family == OpFamily::If || family == OpFamily::Case || family == OpFamily::While) {
            proto::AttrEntry& attr = *node.add_attr();
            attr.set_key("_lower_using_switch_merge");
            attr.mutable_value()->set_b(true);
            hasControlFlow = true;
        }
    };
    std::ranges::for_each(*graph.mutable_node(), lower);
    for (proto::FunctionDef& function : *graph.mutable_library()->mutable_function()) {
        dropMustCompile(*function.mutable_attr());
        std::ranges::for_each(*function.mutable_node_def(), lower);
    }
    return hasControlFlow ? std::optional(graph.SerializeAsString()) : std::nullopt;
}

} // namespace

Inputs smallGraphs(const std::filesystem::path& sourceDir) {
    Inputs graphs;
    for (const char* folder : {"tests/cluster/cases/check", "tests/cluster/cases/random",
                               "tests/cluster/cases/reference", "tests/explain", "tests/scopes/fixtures"}) {
        for (const auto& file : filesBelow(sourceDir / folder, {".pbtxt", ".pbtxt.gz", ".pb.gz"})) {
            graphs.push_back(writeMessage(readModel(file)->graphs.front(), {}, {}).content);
            if (const auto lowered = withLoweredControlFlow(graphs.back())) {
                graphs.push_back(*lowered);
            }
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
