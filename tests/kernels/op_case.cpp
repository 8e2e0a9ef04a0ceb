#include "tests/kernels/op_case.h"

#include "engine/formats/model.h"
#include "engine/graph/basics/text.h"
#include "engine/graph/structure/name_index.h"
#include "tests/support/test.h"

#include <set>

namespace jitscope::test {
namespace {

/// "tensor_lists.pb.gz" holds the class "TensorLists".
std::string classOf(const std::filesystem::path& file) {
    const std::string stem = file.stem().stem().string();
    std::string name;
    for (const std::string_view word : split(stem, '_')) {
        name += concat(static_cast<char>(std::toupper(word.front())), word.substr(1));
    }
    return name;
}

/// The nodes of a case lie together in the file, and its marker is the last of them.
OpCase extractCase(const Graph& stored, const NameIndex& names, const std::vector<NodeId>& members) {
    const Node& marker = stored[members.back()];
    const std::vector<std::string_view> path = split(marker.name, '/');
    OpCase result{.name = std::string(path[0]),
                  .type = parseDataType(path[1]).value(),
                  .graph = Graph(stored.sharedLibrary()),
                  .failure = marker.attr("_fails").asString(),
                  .steps = marker.attr("_steps").asInt(),
                  .slack = marker.attr("_slack").asFloat(),
                  .floor = marker.attr("_floor").asFloat()};
    const auto local = [&](NodeId id) { return NodeId(std::ranges::find(members, id) - members.begin()); };
    for (const NodeId id : std::span(members).first(members.size() - 1)) {
        Node node = stored[id];
        const Literal value = node.attr("value").asTensor();
        if (const AttrValue& tensor = node.attr("_expected_of")) {
            const Endpoint source = names.findTensor(tensor.asString());
            result.expected.push_back({{local(source.node), source.port}, value});
            continue;
        }
        if (node.attr("_fed").isTrue()) {
            node = {.name = node.name, .op = ops::Placeholder, .attrs = AttrMap({{"dtype", node.attr("dtype")}})};
            result.feeds.push_back({{local(id), 0}, value});
        }
        for (Endpoint& input : node.inputs) {
            input.node = local(input.node);
        }
        std::ranges::transform(node.controlInputs, node.controlInputs.begin(), local);
        result.graph.add(std::move(node));
    }
    std::ranges::transform(marker.controlInputs, std::back_inserter(result.targets), local);
    return result;
}

std::vector<OpCase> readCases() {
    const std::set<std::filesystem::path> files(
        std::filesystem::directory_iterator(sourcePath("tests/kernels/expected")), {});
    std::vector<OpCase> cases;
    for (const std::filesystem::path& file : files) {
        const std::shared_ptr<const Model> model = readModel(file);
        const Graph& stored = model->graphs.front().graph;
        const NameIndex names(stored);
        std::vector<NodeId> members;
        for (const NodeId id : stored.ids()) {
            members.push_back(id);
            if (stored[id].attr("_steps")) {
                cases.push_back(extractCase(stored, names, std::exchange(members, {})));
                cases.back().name.insert(0, classOf(file) + '.');
            }
        }
    }
    return cases;
}

} // namespace

const std::vector<OpCase>& opCases() {
    static const std::vector<OpCase> cases = readCases();
    return cases;
}

} // namespace jitscope::test
