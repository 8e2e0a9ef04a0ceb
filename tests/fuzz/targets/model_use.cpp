#include "tests/fuzz/targets/model_use.h"

#include "engine/formats/checkpoints/checkpoint.h"
#include "engine/formats/checkpoints/object_graph.h"
#include "engine/formats/reading/debug_info.h"
#include "engine/formats/reading/message_reader.h"
#include "engine/formats/writing/message_writer.h"
#include "tests/fuzz/targets/target.h"

#include <algorithm>

namespace jitscope::fuzz {
namespace {

void checkRoundTrip(const StoredGraph& stored) {
    const std::string text = writeMessage(stored, {}, {.asText = true}).content;
    const Graph again =
        graphsOf(parseTextMessage(text, MessageKind::GraphDef, "export", {}), "export", {}, {}).front().graph;
    const auto isSame = [](const Node& a, const Node& b) {
        return a.name == b.name && a.op == b.op && a.inputs == b.inputs && a.controlInputs == b.controlInputs;
    };
    require(std::ranges::equal(stored.graph, again, isSame), "an export has the same nodes and edges");
    parseBinaryMessage(Bytes::owning(writeMessage(stored, {}, {.kind = MessageKind::SavedModel}).content),
                       MessageKind::SavedModel, "export");
}

} // namespace

void useFully(const Model& model) {
    require(!model.graphs.empty(), "a model has a graph");
    for (const StoredGraph& stored : model.graphs) {
        for (const Node& node : stored.graph) {
            sourceFramesOf(stored, "", node.name);
            for (const Attr& attr : node.attrs) {
                std::ignore = attr.value.toString();
            }
        }
        for (const auto& [name, function] : stored.graph.library().functions()) {
            for (const NodeDef& node : function->nodes) {
                sourceFramesOf(stored, name, node.name);
            }
        }
        if (model.checkpoint) {
            attempt([&] { capturedVariables(stored, *model.checkpoint); });
        }
        mustSucceed("an export", [&] { checkRoundTrip(stored); });
    }
}

} // namespace jitscope::fuzz
